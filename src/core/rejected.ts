// A culprit is a record that cannot be delivered: BigQuery rejects its row, or it cannot be mapped or carried.
import type { Explanation } from './errors.js';
import type { ObjectName } from './job.js';
import { listIds } from './redact.js';

/** The last of a failure's details, if some records are at fault. It may name none, when BigQuery blames none. */
export interface Blame {
  culprits: string[];
}

export function culpritsOf({ details }: Pick<Explanation, 'details'>): string[] | undefined {
  return (details.at(-1) as Partial<Blame> | null | undefined)?.culprits;
}

/** A rejection leads over a fault of any other kind, and otherwise the first does. */
export function leadingFault(first: Explanation | undefined, next: Explanation): Explanation {
  const isRejection = ({ type }: Explanation): boolean => type === 'BigQueryInsertErrors';
  return first && (isRejection(first) || !isRejection(next)) ? first : next;
}

/**
 * One failure for a whole run: its leading fault, with every culprit in the details and the first few in the message.
 * `ending` is what stopped the run, which may be an outage that came later.
 */
export function namingAll(
  fault: Explanation,
  culprits: string[],
  object: ObjectName,
  ending: Explanation,
): Explanation {
  const details = [...fault.details.slice(0, -1), { culprits } satisfies Blame];
  const all = [
    `In all, ${culprits.length} ${object} are at fault: ${listIds(culprits)}.`,
    `To set them all aside: shopify-bq skip --named${object === 'orders' ? '' : ` --object ${object}`} --reason TEXT`,
  ];
  const after = culpritsOf(ending) ? [] : [`The run then stopped early. ${ending.message}`];
  return { ...fault, message: [fault.message, ...(culprits.length > 1 ? all : []), ...after].join('\n'), details };
}
