// The activities of a bulk backfill. A worker loads their code when the first one comes.
import type { Shop } from '../runtime/shop.js';

type Activity<Request, Result> = (shop: Shop, request: Request) => Promise<Result>;

function lazily<Request, Result>(load: () => Promise<Activity<Request, Result>>): Activity<Request, Result> {
  return async (shop, request) => (await load())(shop, request);
}

export const BULK_ACTIVITIES = {
  startExport: lazily(async () => (await import('./exports.js')).startExport),
  watchExport: lazily(async () => (await import('./exports.js')).watchExport),
  cancelExports: lazily(async () => (await import('./exports.js')).cancelExports),
  loadSlice: lazily(async () => (await import('./load.js')).loadSlice),
};
