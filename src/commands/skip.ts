import { WorkflowUpdateRPCTimeoutOrCancelledError } from '@temporalio/client';
import { readObject } from '../config/settings.js';
import { MAX_SKIPS } from '../core/cursor/skips.js';
import { SyncError } from '../core/errors.js';
import { command } from '../core/message.js';
import { absentIds } from '../core/paging/by-id.js';
import { idsOf, rejectedIds } from '../core/sync/pending.js';
import { isId } from '../objects/model/ids.js';
import type { ObjectDefinition } from '../objects/model/definition.js';
import { OBJECTS } from '../objects/index.js';
import { excerpt, listIds } from '../core/redact.js';
import type { Config } from '../config/index.js';
import { type Stream } from '../config/streams.js';
import { withClient } from '../temporal/connect.js';
import { CursorHandle } from '../temporal/cursor-handle.js';
import { createShopify } from '../shopify/index.js';
import { hasWorker, noWorkerError, WORKER_WAIT_MS } from '../temporal/workers.js';
import { type CommonOptions, configOf, oneStreamOf, readFlag } from './options.js';
import type { Outcome } from './output.js';
import { syncNow } from './sync.js';

export interface SkipOptions extends CommonOptions {
  reason?: string;
  undo?: boolean;
  named?: boolean;
}

const MAX_REASON_LENGTH = 200;

function readId(text: string, { singular, resource }: ObjectDefinition): string {
  const id = text
    .trim()
    .replace(new RegExp(String.raw`^(?:gid|https)://.*/${resource.type}s?/([\w-]+)(?:\?.*)?$`, 'i'), '$1');
  if (isId(id)) return id;
  throw new SyncError(
    'Usage',
    `"${excerpt(text, 60)}" is not the id of one ${singular}. Give the long number from the failure or the admin's address, not a name like #1001.`,
  );
}

function readReason(text = ''): string {
  if (text.trim() && text.length <= MAX_REASON_LENGTH) return excerpt(text, MAX_REASON_LENGTH);
  throw new SyncError(
    'Usage',
    `Say why with --reason TEXT, in at most ${MAX_REASON_LENGTH} characters. It is shown until --undo.`,
  );
}

/** Ids may come as separate words, or pasted from a message with commas between them. */
function readIds(typed: string[], { named, undo }: SkipOptions, definition: ObjectDefinition): string[] {
  const words = typed.flatMap((text) => text.split(/[\s,]+/)).filter((word) => word !== '');
  if (named && (undo || words.length > 0))
    throw new SyncError('Usage', '--named goes without ids, and without --undo.');
  if (!named && words.length === 0)
    throw new SyncError('Usage', 'Give one or more ids, or --named for all that the last run named.');
  if (words.length > MAX_SKIPS) throw new SyncError('Usage', `At most ${MAX_SKIPS} can be skipped. Give fewer ids.`);
  return [...new Set(words.map((word) => readId(word, definition)))];
}

/** A mistyped id would be accepted, and the run would go on failing. */
async function expectInShop(config: Config, { definition }: Stream, ids: string[]): Promise<void> {
  const reader = createShopify(config.shopify).readerOf(definition);
  const unknown = await absentIds(reader, ids, {});
  if (unknown.length === 0) return;
  const problem = `${config.shopify.shop} shows no ${definition.singular} with the id ${listIds(unknown)}, so nothing was skipped.`;
  throw new SyncError(
    'Usage',
    `${problem} Give the long number from the failure, not a name like 1001, and check --object.`,
  );
}

export function skip(typed: string[], options: SkipOptions): Promise<Outcome> {
  const given = readIds(typed, options, OBJECTS[readFlag('--object', options.object ?? 'orders', readObject)]);
  const reason = options.undo ? undefined : readReason(options.reason);
  const config = configOf(options);
  const stream = oneStreamOf(config, options);
  const { object, definition } = stream;
  return withClient(config, async (client) => {
    if (!(await hasWorker(client, config))) throw noWorkerError(config);
    const cursor = new CursorHandle(client, stream);
    const { pending } = await cursor.read();
    const ids = options.named ? rejectedIds(pending) : given;
    if (ids.length === 0)
      throw new SyncError('Usage', [
        `The last sync of ${object} named no record. `,
        command('status'),
        ' shows how it ended.',
      ]);
    const subject = `${ids.length > 1 ? `${ids.length} ${object}:` : definition.singular} ${listIds(ids)}`;
    const json = { object, id: ids[0], ids };
    // Before the first run there is no cursor to tell a worker that was just killed from a live one.
    const answered = (update: () => Promise<void>): Promise<void> =>
      client.withDeadline(Date.now() + WORKER_WAIT_MS, update).catch(async (error: unknown) => {
        if (!(error instanceof WorkflowUpdateRPCTimeoutOrCancelledError)) throw error;
        if (!(await hasWorker(client, config))) throw noWorkerError(config);
        // The cursor is only busy, and an update may arrive twice.
        return answered(update);
      });
    if (reason === undefined) {
      await answered(() => cursor.update('unskip', { ids }));
      const synced = await syncNow(client, config, [stream]);
      const note = `No longer skipped: ${subject}. Every sync now reads ${ids.length > 1 ? 'them' : 'it'} by id, until one succeeds.`;
      return { ...synced, json: { ...json, skipped: false, ...synced.json }, lines: [note, ...synced.lines] };
    }
    await expectInShop(
      config,
      stream,
      ids.filter((id) => !idsOf(pending).includes(id)),
    );
    await answered(() => cursor.update('skip', { ids, reason }));
    const note = `Skipped ${subject}. No run delivers ${ids.length > 1 ? 'them' : 'it'} until this is undone with --undo.`;
    return { exitCode: 0, json: { ...json, skipped: true, reason }, lines: [note] };
  });
}
