import { BOOKKEEPING } from '../../bigquery/queries.js';
import type { Job } from '../../core/job.js';
import type { Chunk, Contents } from '../../core/page.js';
import { MAX_PAGE_SIZE } from '../../core/reader.js';
import { addAmount, addFinding, emptyTally, sumOf, type Tally } from '../../core/verify/tally.js';
import { tuningOf } from '../../core/tuning.js';
import { type Gone, lackedForDeletions, type QueryResult, type Rules, type Stretch } from '../../core/verify/plan.js';
import type { Row } from '../../core/writer.js';
import { OBJECTS } from '../../objects/index.js';
import { type MappedRecord, pickColumns } from '../../objects/rows.js';
import { judge, uncomparedWarnings } from '../../objects/verdict.js';
import { fetchPage } from '../fetch-page.js';
import { absentIds, confirmGone, packDeletions } from '../deletions/confirm.js';
import { packRows, unpackPage } from '../map.js';
import { definitionOf, type Shop, visibilityOf } from '../runtime/shop.js';
import { readStretch } from './stored.js';

export interface CompareRequest {
  job: Job;
  rules: Rules;
  result: QueryResult;
  stretch: Stretch;
  /** False only asks whether Shopify still has the records. */
  byContent: boolean;
}

export interface Compared {
  tally: Tally;
  /** The rows that mend what is missing or stale, if a repair was asked for. */
  chunks: Chunk[];
  /** What it takes to mark the deleted. That is for the run to decide, once it knows how many they are. */
  gone: Gone[];
  /** The ids that are yet to be compared. */
  left: string[];
  warnings: string[];
}

type Stored = Map<string, Row[]>;

function addRowAmount(tally: Tally, side: 'shopify' | 'bigquery', row: Row | undefined, { object }: Job): void {
  const amount = row?.[OBJECTS[object].amountColumn ?? ''];
  if (typeof amount === 'string') addAmount(tally, String(row?.currency ?? 'unknown'), side, amount);
}

export function compareShown(
  shop: Shop,
  { job, rules, withheld = [] }: Pick<CompareRequest, 'job' | 'rules'> & Pick<Contents, 'withheld'>,
  records: MappedRecord[],
  stored: Stored,
): Pick<Compared, 'tally' | 'chunks'> {
  const comparison = { ...rules, definition: definitionOf(job), visibility: visibilityOf(shop, job), withheld };
  const tally = emptyTally();
  const mending: MappedRecord[] = [];
  for (const record of records) {
    const verdict = judge(record, stored.get(record.id) ?? [], comparison);
    if (verdict.finding === 'unwanted') continue;
    if (verdict.finding === 'newer') {
      tally.newer++;
      continue;
    }
    tally.compared++;
    if (verdict.ahead) addFinding(tally.ahead, [record.id]);
    addRowAmount(tally, 'shopify', record.row, job);
    addRowAmount(tally, 'bigquery', verdict.stored, job);
    if (verdict.finding === 'same') continue;
    addFinding(tally[verdict.finding], [record.id]);
    if (record.excluded) tally.leftFilter++;
    if (rules.repair) mending.push({ ...record, row: verdict.mending });
  }
  return { tally, chunks: packRows(shop, job, mending) };
}

/** Sorts out the ids that Shopify did not show when it was asked for them. */
export async function compareAbsent(
  shop: Shop,
  job: Job,
  ids: string[],
  stored: Stored,
): Promise<Pick<Compared, 'tally' | 'gone'>> {
  const tally = emptyTally();
  const canMark = lackedForDeletions(job.columns).length === 0;
  const rows = new Map<Row, string>();
  for (const id of ids) {
    const row = stored.get(id)?.find((other) => !other.deleted_at);
    // With no row, the id is from Shopify's own list. It may have been deleted since, but nothing shows that.
    if (row) rows.set(row, id);
    else addFinding(tally.missing, [id]);
  }
  const confirmed = await confirmGone(shop, job, [...rows.keys()]);
  tally.hidden = rows.size - confirmed.length;
  const gone: Gone[] = [];
  for (const [row, id] of rows) {
    if (!confirmed.includes(row)) continue;
    const isOurs = canMark && row.shop !== null;
    addFinding(isOurs ? tally.deleted : tally.unmarkable, [id]);
    if (!isOurs) continue;
    addRowAmount(tally, 'bigquery', row, job);
    gone.push({ id, last: pickColumns(row, [OBJECTS[job.object].idColumn, ...BOOKKEEPING]) });
  }
  return { tally, gone };
}

/** Asks Shopify by id for the records in a stretch of a query's result, and holds them against their stored rows. */
export async function compareStretch(shop: Shop, request: CompareRequest): Promise<Compared> {
  const { job, rules, result, stretch, byContent } = request;
  const stored = await readStretch(shop, job, result, stretch);
  let left = (stretch.left ?? [...stored.keys()]).filter((id) => !rules.skipped.includes(id));
  if (!byContent) {
    const found = await compareAbsent(shop, job, await absentIds(shop, job, left), stored);
    return { ...found, chunks: [], left: [], warnings: [] };
  }

  const [tallies, absent, warnings]: [Tally[], string[], string[]] = [[], [], []];
  let chunks: Chunk[] = [];
  // One page's rows are all that a step's result is sure to hold.
  for (let limit = MAX_PAGE_SIZE; left.length > 0 && chunks.length === 0;) {
    const asked = { job, selection: { ids: left }, token: null, limit, maxBytes: tuningOf(job).pageBytes };
    const page = await fetchPage(shop, asked);
    if (!page) break;
    const shown = compareShown(shop, { ...page, job, rules }, unpackPage(shop, { ...page, job }, []), stored);
    tallies.push(shown.tally);
    absent.push(...(page.absent ?? []));
    const newest = page.ids.flatMap((id) => stored.get(id)?.slice(0, 1) ?? []);
    warnings.push(...page.warnings, ...uncomparedWarnings(page.withheld ?? [], newest, job.object));
    left = left.filter((id) => !page.ids.includes(id) && !absent.includes(id));
    [chunks, limit] = [shown.chunks, page.nextLimit];
  }
  const { tally, gone } = await compareAbsent(shop, job, absent, stored);
  return { tally: sumOf(...tallies, tally), chunks, gone, left, warnings };
}

/** Asks Shopify once more, since the run may have met these records hours ago, and makes the rows that mark them. */
export async function markDeleted(shop: Shop, { job, gone }: { job: Job; gone: Gone[] }): Promise<Chunk[]> {
  const absent = await absentIds(
    shop,
    job,
    gone.map(({ id }) => id),
  );
  const stillGone = gone.filter(({ id }) => absent.includes(id)).map(({ last }) => last);
  return packDeletions(shop, job, await confirmGone(shop, job, stillGone));
}
