import { type ShopifyOptions, startShopify } from '../../sandbox/index.js';
import { afterTest } from './cleanup.js';

/** A shop with no rate limit, which stops when the test ends. */
export async function startUnlimitedShop(options?: ShopifyOptions) {
  const shopify = await startShopify({ plan: 'unlimited', ...options });
  afterTest(shopify.stop);
  return shopify;
}
