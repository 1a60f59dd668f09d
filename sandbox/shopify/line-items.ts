import { generatedId, type Id } from './ids.js';
import { moneyFields } from './money.js';
import { catalogueVariant } from './products.js';
import { hash, pick } from './random.js';
import type { Fields } from './record.js';

const taxRate = 0.0625;
const giftMessages = ['Happy birthday, Sam!', 'With love from all of us 🎁', 'For the "new" flat'] as const;

export interface Line {
  /** The line item, still without an id. */
  fields: Fields;
  grossMinorUnits: number;
  discountMinorUnits: number;
  taxMinorUnits: number;
  grams: number;
}

interface LineContext {
  seed: number;
  currency: string;
  discounted: boolean;
  fulfilled: boolean;
}

export function taxLine(minorUnits: number, currency: string): Fields {
  return { channel_liable: false, ...moneyFields({ price: minorUnits }, currency), rate: taxRate, title: 'State Tax' };
}

export function generateLine(key: number, { seed, currency, discounted, fulfilled }: LineContext): Line {
  const variant = catalogueVariant(hash(key, 1), seed);
  const quantity = pick([1, 1, 1, 1, 2, 2, 3], hash(key, 2));
  const grossMinorUnits = variant.minorUnits * quantity;
  const discountMinorUnits = discounted ? Math.round(grossMinorUnits / 10) : 0;
  const taxMinorUnits = Math.round((grossMinorUnits - discountMinorUnits) * taxRate);
  const fields = {
    id: 0,
    admin_graphql_api_id: '',
    attributed_staffs: [],
    current_quantity: quantity,
    fulfillable_quantity: fulfilled ? 0 : quantity,
    fulfillment_service: 'manual',
    fulfillment_status: fulfilled ? 'fulfilled' : null,
    gift_card: false,
    grams: variant.grams,
    name: `${variant.title} - ${variant.size}`,
    ...moneyFields({ price: variant.minorUnits, total_discount: 0 }, currency),
    product_exists: true,
    product_id: variant.productId,
    properties: hash(key, 3) % 8 === 0 ? [{ name: 'Gift message', value: pick(giftMessages, hash(key, 4)) }] : [],
    quantity,
    requires_shipping: true,
    sku: variant.sku,
    taxable: true,
    title: variant.title,
    variant_id: variant.variantId,
    variant_inventory_management: 'shopify',
    variant_title: variant.size,
    vendor: variant.vendor,
    tax_lines: [taxLine(taxMinorUnits, currency)],
    duties: [],
    discount_allocations: discounted
      ? [{ ...moneyFields({ amount: discountMinorUnits }, currency), discount_application_index: 0 }]
      : [],
  };
  return { fields, grossMinorUnits, discountMinorUnits, taxMinorUnits, grams: variant.grams * quantity };
}

export function withLineId(fields: Fields, id: Id): Fields {
  return { ...fields, id, admin_graphql_api_id: `gid://shopify/LineItem/${id}` };
}

/** No shop has this seed, so these lines share no id with those of generated orders. */
const looseLinesSeed = 999_999;
let looseLines = 0;

/** Realistic REST line items, each with an id of its own. */
export function lineItems(count: number, overrides?: (index: number) => object): Fields[] {
  return Array.from({ length: count }, (_, index) => {
    const { fields } = generateLine(index, { seed: 1, currency: 'USD', discounted: false, fulfilled: false });
    return { ...withLineId(fields, generatedId('LineItem', looseLinesSeed, ++looseLines)), ...overrides?.(index) };
  });
}
