CREATE OR REPLACE VIEW `your-project.shopify.orders_latest`
OPTIONS (description = "The newest row of each order that still exists")
AS
SELECT *
FROM (
  SELECT *
  FROM `your-project.shopify.orders_raw`
  WHERE TRUE
  -- updated_at counts whole seconds, so synced_at breaks ties.
  QUALIFY ROW_NUMBER() OVER (
      PARTITION BY shop, order_id
      ORDER BY updated_at DESC NULLS LAST, synced_at DESC NULLS LAST
    ) = 1
    -- Rows that were stored before the table had shop and updated_at are NULL there. One of them, not necessarily
    -- the last, is shown for the order until it has a newer row.
    AND (shop IS NOT NULL OR COUNT(shop) OVER (PARTITION BY order_id) = 0)
)
-- This comes after the ranking, or a deleted order's previous row would take its place.
WHERE deleted_at IS NULL;

-- The description is set separately, because the view has whatever columns the table has.
ALTER VIEW `your-project.shopify.orders_latest`
  ALTER COLUMN IF EXISTS order_id SET OPTIONS (description = "The number that ends the order's address in the Shopify admin"),
  ALTER COLUMN IF EXISTS created_at SET OPTIONS (description = "When the order was created"),
  ALTER COLUMN IF EXISTS customer_email SET OPTIONS (description = "The order's email, else its customer's. Blank counts as missing"),
  ALTER COLUMN IF EXISTS financial_status SET OPTIONS (description = "Such as paid or refunded. Any other value is stored too"),
  ALTER COLUMN IF EXISTS fulfillment_status SET OPTIONS (description = "Such as fulfilled or partial, and NULL until something ships"),
  ALTER COLUMN IF EXISTS currency SET OPTIONS (description = "The shop's currency, which the amounts are in"),
  ALTER COLUMN IF EXISTS subtotal SET OPTIONS (description = "The line items after discounts, before refunds"),
  ALTER COLUMN IF EXISTS total SET OPTIONS (description = "The total before refunds"),
  ALTER COLUMN IF EXISTS line_item_count SET OPTIONS (description = "The length of line_items"),
  ALTER COLUMN IF EXISTS line_items SET OPTIONS (description = "All line items, with REST's keys"),
  ALTER COLUMN IF EXISTS updated_at SET OPTIONS (description = "The version: when the record last changed"),
  ALTER COLUMN IF EXISTS synced_at SET OPTIONS (description = "When it was fetched, which breaks ties within one second"),
  ALTER COLUMN IF EXISTS shop SET OPTIONS (description = "The shop's myshopify.com domain"),
  ALTER COLUMN IF EXISTS order_name SET OPTIONS (description = "As in #1001"),
  ALTER COLUMN IF EXISTS cancelled_at SET OPTIONS (description = "When the order was cancelled"),
  ALTER COLUMN IF EXISTS is_test SET OPTIONS (description = "Whether it is a test order"),
  ALTER COLUMN IF EXISTS deleted_at SET OPTIONS (description = "Set only on a tombstone, the row that says that the record was deleted"),
  ALTER COLUMN IF EXISTS current_total SET OPTIONS (description = "The total after refunds and edits"),
  ALTER COLUMN IF EXISTS total_tax SET OPTIONS (description = "All taxes, before refunds"),
  ALTER COLUMN IF EXISTS total_discounts SET OPTIONS (description = "All discounts, before refunds"),
  ALTER COLUMN IF EXISTS processed_at SET OPTIONS (description = "When the order was placed, which dates it in Shopify's reports"),
  ALTER COLUMN IF EXISTS customer_id SET OPTIONS (description = "The customer, if the order has one"),
  ALTER COLUMN IF EXISTS tags SET OPTIONS (description = "Its tags, as a sorted array"),
  ALTER COLUMN IF EXISTS source_name SET OPTIONS (description = "The channel: web, pos, shopify_draft_order, or an app's name or id"),
  ALTER COLUMN IF EXISTS shipping_country SET OPTIONS (description = "The shipping address's country code, such as DE"),
  ALTER COLUMN IF EXISTS shipping_province SET OPTIONS (description = "The shipping address's province code, such as ON"),
  ALTER COLUMN IF EXISTS taxes_included SET OPTIONS (description = "Whether the subtotal, the line items' prices and shipping include tax"),
  ALTER COLUMN IF EXISTS total_shipping SET OPTIONS (description = "Shipping before discounts and refunds"),
  ALTER COLUMN IF EXISTS presentment_currency SET OPTIONS (description = "The currency that the customer paid in"),
  ALTER COLUMN IF EXISTS presentment_total SET OPTIONS (description = "The total before refunds, in that currency"),
  ALTER COLUMN IF EXISTS discount_codes SET OPTIONS (description = "The codes that were used, as a sorted array"),
  ALTER COLUMN IF EXISTS payment_gateways SET OPTIONS (description = "The gateways that were used, as a sorted array"),
  ALTER COLUMN IF EXISTS extra SET OPTIONS (description = "The fields that SYNC_EXTRA_FIELDS asks for");
