import { amendedFields, type Amendment } from './amendments.js';
import { basketFor } from './baskets.js';
import { Collection, type Timing } from './collection.js';
import { type Person, person } from './customers.js';
import { generatedId } from './ids.js';
import { withLineId } from './line-items.js';
import type { ShopifySettings } from './options.js';
import { type Purchase, purchaseFields } from './purchases.js';
import { hash } from './random.js';
import type { Fields, Version } from './record.js';
import { formatShopTime } from './time.js';

const shopperCount = 5000;

export class Orders extends Collection {
  readonly #settings: ShopifySettings;

  constructor(settings: ShopifySettings) {
    super('Order', generateOrder, settings);
    this.#settings = settings;
  }

  place(purchase: Purchase, timing?: Timing): string {
    return this.create(purchaseFields(purchase, this.#settings.currency), timing);
  }

  /** Refunds, edits or exchanges: the order, its ledger and its payments change together. */
  amend(id: string, amendment: Amendment, timing: Timing = {}): void {
    const { clockOffsetMs, timeZone } = this.#settings;
    const at = timing.at ?? Date.now() + clockOffsetMs;
    this.edit(id, amendedFields(this.get(id), amendment, formatShopTime(at, timeZone)), { ...timing, at });
  }

  /** Refunds one unit of the first line. */
  refund(id: string, timing?: Timing): void {
    this.amend(id, { reason: 'REFUND', remove: [{ line: 0, units: 1 }] }, timing);
  }
}

/** What REST's `status` filter sees, found without rendering the order. */
export function orderStatus({ serial, overrides = {} }: Version, settings: ShopifySettings): string {
  const { stage } = basketFor(serial, settings);
  if ('cancelled_at' in overrides ? overrides.cancelled_at : stage === 'cancelled') return 'cancelled';
  return ('closed_at' in overrides ? overrides.closed_at : stage === 'closed') ? 'closed' : 'open';
}

/** Picks fields without putting the whole order together, which would take longer than writing it out. */
export function chosenFields(version: Version, names: string[], settings: ShopifySettings): Fields {
  const parts = [version.overrides ?? {}, ...generateParts(version, settings)];
  const chosen: Fields = {};
  for (const name of names) chosen[name] = parts.find((part) => Object.hasOwn(part, name))?.[name];
  return chosen;
}

function generateOrder(version: Version, settings: ShopifySettings): Fields {
  return Object.assign(...generateParts(version, settings));
}

function generateParts(
  { id, serial, createdMs, updatedMs }: Version,
  settings: ShopifySettings,
): [own: Fields, shared: Fields] {
  const { seed, shop, timeZone } = settings;
  const { stage, lines, fields } = basketFor(serial, settings);
  const key = hash(seed, serial);
  const shopperSerial = 1 + (hash(key, 1) % shopperCount);
  const shopper = person(shopperSerial);
  const isGuest = hash(key, 2) % 12 === 0;
  const email = hash(key, 3) % 20 === 0 ? '' : shopper.email;
  const createdAt = formatShopTime(createdMs, timeZone);
  const lineItems = lines.map((line, index) => withLineId(line, generatedId('LineItem', seed, serial * 10 + index)));
  const token = key.toString(16).padStart(8, '0').repeat(4);
  const own = {
    id,
    admin_graphql_api_id: `gid://shopify/Order/${id}`,
    name: `#${1000 + serial}`,
    number: serial,
    order_number: 1000 + serial,
    token,
    checkout_token: token,
    order_status_url: `https://${shop}.myshopify.com/orders/${token}/authenticate?key=${token}`,
    created_at: createdAt,
    processed_at: createdAt,
    updated_at: updatedMs === createdMs ? createdAt : formatShopTime(updatedMs, timeZone),
    cancelled_at: stage === 'cancelled' ? createdAt : null,
    closed_at: stage === 'closed' ? createdAt : null,
    email,
    contact_email: email || null,
    customer: isGuest ? null : embeddedCustomer(shopperSerial, shopper, createdAt, settings),
    billing_address: shopper.address,
    shipping_address: shopper.address,
    line_items: lineItems,
    fulfillments: fields.fulfillment_status
      ? [
          {
            id: generatedId('Fulfillment', seed, serial),
            order_id: id,
            status: 'success',
            created_at: createdAt,
            line_items: lineItems,
          },
        ]
      : [],
  };
  return [own, fields];
}

function embeddedCustomer(serial: number, shopper: Person, time: string, { seed, currency }: ShopifySettings): Fields {
  const id = generatedId('Customer', seed, serial);
  return {
    id,
    admin_graphql_api_id: `gid://shopify/Customer/${id}`,
    email: shopper.email,
    first_name: shopper.firstName,
    last_name: shopper.lastName,
    created_at: time,
    updated_at: time,
    state: 'enabled',
    note: null,
    verified_email: true,
    multipass_identifier: null,
    tax_exempt: false,
    tax_exemptions: [],
    phone: null,
    email_marketing_consent: { state: 'not_subscribed', opt_in_level: 'single_opt_in', consent_updated_at: null },
    sms_marketing_consent: null,
    tags: '',
    currency,
    default_address: shopper.address,
  };
}
