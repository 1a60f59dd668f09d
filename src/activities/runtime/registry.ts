import { ApplicationFailure } from '@temporalio/activity';
import { shopKeyOf } from '../../config/streams.js';
import type { ErrorCode } from '../../core/errors.js';
import type { Job } from '../../core/job.js';
import { excerpt } from '../../core/redact.js';
import type { Shop } from './shop.js';

/** Finds a job's shop by its key. No other shop ever stands in for it, and only a lone shop's jobs may lack a key. */
export function createRegistry(shops: Shop[]): (key: Job['shop']) => Shop {
  const byKey = new Map<Job['shop'], Shop>(shops.map((shop) => [shopKeyOf(shop.config), shop]));
  for (const shop of shops) if (!shop.config.folder) byKey.set(undefined, shop);
  return (key) => {
    const shop = byKey.get(key);
    if (shop) return shop;
    const message =
      key === undefined
        ? 'This worker serves a folder, and the run names no shop. Start it with a command, or give its input a "shop".'
        : `This worker has no settings for ${excerpt(key)}. If the shop's file is new or fixed, restart the workers. ` +
          'If it has left the folder, schedule it from where it is now. Each folder needs its own SYNC_GROUP.';
    throw ApplicationFailure.nonRetryable(message, 'UnknownShop' satisfies ErrorCode);
  };
}
