import type { InsertRow } from '../core/writer.js';

interface InsertRequest {
  /** The finished body of one `insertAll` request. */
  body: Buffer;
  rows: InsertRow[];
}

export const MAX_REQUEST_BYTES = 10_000_000;
/** Below BigQuery's limits, since it has an unpublished inner one for bytes and advises 500 rows. */
const LIMITS = { bytes: 8_000_000, rows: 500 };
const [OPENING, COMMA, CLOSING] = [Buffer.from('{"rows":['), Buffer.from(','), Buffer.from(']}')];

/** Splits rows, in order, into requests within the limits. A row that is too large for any goes alone. */
export function batchRows(rows: InsertRow[], limits = LIMITS): InsertRequest[] {
  const requests: { rows: InsertRow[]; pieces: Buffer[]; bytes: number }[] = [];
  for (const row of rows) {
    // Row by row, since one character outside Latin-1 makes a whole string several times slower to encode.
    const piece = Buffer.from(JSON.stringify(row));
    const last = requests.at(-1);
    if (last && last.rows.length < limits.rows && last.bytes + COMMA.length + piece.length <= limits.bytes) {
      last.rows.push(row);
      last.pieces.push(COMMA, piece);
      last.bytes += COMMA.length + piece.length;
    } else requests.push({ rows: [row], pieces: [piece], bytes: OPENING.length + piece.length + CLOSING.length });
  }
  return requests.map((request) => ({
    rows: request.rows,
    body: Buffer.concat([OPENING, ...request.pieces, CLOSING]),
  }));
}
