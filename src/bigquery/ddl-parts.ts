import type { ObjectDefinition } from '../objects/model/definition.js';

/** A name as the files of sql/ write it, for `readSql` to fill in. */
export function inDataset(member?: string): string {
  return `\`your-project.shopify${member ? `.${member}` : ''}\``;
}

export function described(description: string): string {
  return `OPTIONS (description = ${JSON.stringify(description)})`;
}

export function createTable(
  { columns, idColumn }: ObjectDefinition,
  table: string,
  partition: string,
  description: string,
): string {
  const lines = Object.entries(columns).map(
    ([name, column]) =>
      `  ${name} ${column.type}${name === idColumn ? ' NOT NULL' : ''} ${described(column.description)}`,
  );
  return `CREATE TABLE IF NOT EXISTS ${inDataset(table)} (
${lines.join(',\n')}
)
PARTITION BY ${partition}
CLUSTER BY ${idColumn}
${described(description)};`;
}
