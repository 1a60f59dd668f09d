// npm run bench -- [CASE...] [--chart FILE]
import { writeFileSync } from 'node:fs';
import { cpus, totalmem } from 'node:os';
import { parseArgs } from 'node:util';
import type { Figure } from './case.js';
import { BASELINE_RATE, CASES, RATE } from './cases.js';
import { type Bars, drawChart } from './chart.js';

function describe({ name, value, atLeast, atMost }: Figure): string {
  const line = `${value.toLocaleString('en', { maximumFractionDigits: value < 100 ? 2 : 0 }).padStart(10)}  ${name}`;
  if (atLeast === undefined && atMost === undefined) return line;
  const target = atLeast === undefined ? `at most ${atMost}` : `at least ${atLeast}`;
  return `${line} (${target}: ${value >= (atLeast ?? 0) && value <= (atMost ?? Infinity) ? 'met' : 'MISSED'})`;
}

const { values, positionals } = parseArgs({ options: { chart: { type: 'string' } }, allowPositionals: true });
const names = positionals.length > 0 ? positionals : Object.keys(CASES);
const unknown = names.find((name) => !Object.hasOwn(CASES, name));
if (unknown) {
  console.error(`There is no case "${unknown}". Choose from: ${Object.keys(CASES).join(', ')}.`);
  process.exit(2);
}

console.log(`${cpus().length} x ${cpus()[0]?.model}, ${Math.round(totalmem() / 2 ** 30)} GiB, Node ${process.version}`);
const groups: Bars[] = [];
for (const name of names) {
  const { title, measure } = CASES[name]!;
  console.log(`\n${name}: ${title}`);
  const figures = await measure();
  console.log(figures.map(describe).join('\n'));
  const [sync, baseline] = [RATE, BASELINE_RATE].map(
    (wanted) => figures.find((figure) => figure.name === wanted)?.value,
  );
  if (sync && baseline) groups.push({ title, sync, baseline });
}
if (values.chart) writeFileSync(values.chart, drawChart(groups));
