import { command, type Message } from '../message.js';
import type { Cursor } from './state.js';

/** A table that was dropped and created again is empty, and the cursor goes on as if it held everything. */
export function newTableWarnings({ tableCreatedAt: known, succeededAt, start }: Cursor, createdAt?: string): Message[] {
  if (createdAt === undefined || succeededAt === null) return [];
  // A cursor that does not know which table it wrote to goes by its last success.
  const isNew = known === undefined ? Date.parse(createdAt) > Date.parse(succeededAt) : createdAt !== known;
  const problem = `The table was created anew at ${createdAt}, so it may lack what earlier runs delivered.`;
  const repair = command('verify', '--repair', '--from', start ?? succeededAt);
  return isNew ? [[`${problem} Run `, repair, ', and backfill any history before that.']] : [];
}
