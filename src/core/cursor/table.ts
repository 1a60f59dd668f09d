/** What the cursor knows of the table that its runs wrote to. */
interface Past {
  tableCreatedAt?: string;
  succeededAt: string | null;
  start: string | null;
}

/** A table that was dropped and created again is empty, and the cursor goes on as if it held everything. */
export function newTableWarnings({ tableCreatedAt: known, succeededAt, start }: Past, createdAt?: string): string[] {
  if (createdAt === undefined || succeededAt === null) return [];
  // A cursor of release 0.1.0 does not know which table it wrote to.
  const isNew = known === undefined ? Date.parse(createdAt) > Date.parse(succeededAt) : createdAt !== known;
  const problem = `The table was created anew at ${createdAt}, so it may lack what earlier runs delivered.`;
  const remedy = `Run shopify-bq verify --repair --from ${start ?? succeededAt}, and backfill any history before that.`;
  return isNew ? [`${problem} ${remedy}`] : [];
}
