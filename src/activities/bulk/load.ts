// Takes one part from Shopify's file, through the object's mapping, into a load job. Only counts go back to Temporal.
import { FileTooLarge, lineEncoder, packLoadFile } from '../../bigquery/load-file.js';
import { Load } from '../../bigquery/load-jobs.js';
import { streamOf } from '../../config/streams.js';
import type { Job } from '../../core/job.js';
import type { ExportFault, LoadedPart } from '../../core/bulk/exports.js';
import { maskEmails } from '../../core/redact.js';
import type { Row } from '../../core/writer.js';
import { columnTypes } from '../../objects/definition.js';
import { createMapper, mapPage, type Origin } from '../../objects/rows.js';
import { checkAnswer } from '../../shopify/answers.js';
import { malformedError } from '../../shopify/errors.js';
import { readExport } from '../../shopify/export-file.js';
import { BrokenExport } from '../../shopify/export-lines.js';
import type { Operation } from '../../shopify/exporter.js';
import { exporterOf, exportSelection, faultOf, graphqlReaderOf, type StartedRequest } from './exports.js';
import { callOf, definitionOf, type Shop, visibilityOf } from '../runtime/shop.js';
import { showStage } from '../runtime/stage.js';

export interface LoadRequest extends StartedRequest {
  /** Shopify's count of the range from before the export. */
  expected: number;
  skipped: string[];
}

const IDS_PER_PAGE = 50;

/** Rows by ordinary pages. A record that has been deleted meanwhile does not come. */
async function* readById(
  shop: Shop,
  job: Job,
  ids: string[],
  origin: Origin,
  warnings: Set<string>,
): AsyncGenerator<Row> {
  const { scopes, columns } = job;
  for (let start = 0, limit = IDS_PER_PAGE; start < ids.length;) {
    showStage(`Reading ${ids.length - start} ${job.object} by id`);
    const selection = { ids: ids.slice(start, start + limit) };
    const page = await graphqlReaderOf(shop, job).page({ selection, token: null, limit, scopes, columns }, callOf(job));
    if (page === 'token-refused') throw malformedError('it refuses its own page link');
    if (page === 'too-costly') {
      limit = Math.ceil(limit / 4);
      continue;
    }
    const { notAfter, ...found } = checkAnswer(selection, page);
    for (const warning of found.warnings) warnings.add(warning);
    const text = shop.config.shopify.omitEmail ? maskEmails(page.body.toString()) : page.body.toString();
    for (const { row, excluded } of mapPage(text, { ...origin, notAfter, skipped: [] })) if (!excluded) yield row;
    start += limit;
  }
}

/** The part's rows: those of the export, then by id each record that it may have cut short or has left out. */
async function* rowsOf(
  shop: Shop,
  request: LoadRequest,
  operation: Operation,
  figures: LoadedPart,
  warnings: Set<string>,
): AsyncGenerator<Row> {
  const { job, range, expected } = request;
  const { shopify: options } = shop.config;
  const definition = definitionOf(job);
  const visibility = visibilityOf(shop, job);
  const fetchedAt = request.export.askedAt;
  const origin: Origin = { definition, shop: options.shop, fetchedAt, api: 'graphql', visibility };
  const mapper = createMapper(origin);
  const skipped = new Set(request.skipped);
  const exported = new Set<string>();
  const wanted: string[] = [];

  const onBytes = (soFar: number): void =>
    showStage(`Downloading a part: ${Math.floor((100 * soFar) / (operation.fileSize ?? Infinity))}%`);
  const records = readExport(operation, exportSelection(shop, job, request.export), options, {
    ...callOf(job),
    onBytes,
    filter: definition.filter,
  });
  const supplemented = shop.shopify.supplements.addToEach(records, definition, job.columns, {
    ...callOf(job),
    warnings,
  });
  for await (const { node, mayBeCut } of supplemented) {
    const id = mapper.idOf(node);
    exported.add(id);
    if (skipped.has(id)) continue;
    const { row, updatedAt, excluded } = mapper.map(node);
    if (excluded) continue;
    // A date in the future would outrank every later edit, and pages know how to cap it.
    if (mayBeCut || Date.parse(updatedAt) > operation.nowMs) wanted.push(id);
    else yield row;
  }

  // The count is a hint, and records that are edited leave the range. Only the ids can tell whether any was left out.
  if (exported.size < expected) {
    showStage(`Checking a part that has ${expected - exported.size} ${job.object} fewer than Shopify counted`);
    for await (const id of exporterOf(shop, job).listIds(range, callOf(job))) {
      if (exported.has(id) || skipped.has(id)) continue;
      wanted.push(id);
      figures.recovered += 1;
    }
  }
  figures.read = exported.size + figures.recovered;
  yield* readById(shop, job, wanted, origin, warnings);
}

export async function loadPart(
  shop: Shop,
  request: LoadRequest,
): Promise<(LoadedPart & { warnings: string[] }) | ExportFault> {
  const { job, key, range } = request;
  const { table, definition } = streamOf(shop.config, job.object);
  const call = callOf(job);
  // The name leaves the export out, so that a part which is exported again is still loaded once.
  const name = `shopify_bq_${key}_${range.from}_${range.to}`.replaceAll(':', '');
  const load = new Load(shop.bigquery, table, definition, name, call.signal);
  showStage('Waiting for BigQuery');
  const earlier = await load.findEarlier();
  if (earlier) return { ...earlier, warnings: [] };

  const operation = await exporterOf(shop, job).describe(request.export.id, call);
  if (operation?.status !== 'COMPLETED') return faultOf(operation);
  const figures = { read: 0, rows: 0, recovered: 0 };
  const warnings = new Set<string>();
  const columns = Object.entries(columnTypes(definition)).filter(([column]) => job.columns.includes(column));
  try {
    const file = await packLoadFile(rowsOf(shop, request, operation, figures, warnings), lineEncoder(columns));
    if (file.rows === 0) return { ...figures, warnings: [...warnings] };
    showStage(`BigQuery is loading ${file.rows} rows`);
    const loaded = await load.run(file, { ...figures, rows: file.rows });
    shop.metrics.rowsDelivered.add(loaded.rows, { object: job.object });
    return { ...loaded, warnings: [...warnings] };
  } catch (error) {
    if (error instanceof BrokenExport) return { kind: 'lost', problem: error.message };
    if (error instanceof FileTooLarge) return { kind: 'too-large', problem: 'is too large for one load job' };
    throw error;
  }
}
