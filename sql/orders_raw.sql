-- Streaming refuses partition values over ten years old. That rules out created_at, and synced_at is never old.
CREATE SCHEMA IF NOT EXISTS `your-project.shopify`;

CREATE TABLE IF NOT EXISTS `your-project.shopify.orders_raw` (
  order_id INT64 NOT NULL OPTIONS (description = "The number that ends the order's address in the Shopify admin"),
  created_at TIMESTAMP OPTIONS (description = "When the order was created"),
  customer_email STRING OPTIONS (description = "The order's email, else its customer's. Blank counts as missing"),
  financial_status STRING OPTIONS (description = "Such as paid or refunded. Any other value is stored too"),
  fulfillment_status STRING OPTIONS (description = "Such as fulfilled or partial, and NULL until something ships"),
  currency STRING OPTIONS (description = "The shop's currency, which the amounts are in"),
  subtotal NUMERIC OPTIONS (description = "The line items after discounts, before refunds"),
  total NUMERIC OPTIONS (description = "The total before refunds"),
  line_item_count INT64 OPTIONS (description = "The length of line_items"),
  line_items JSON OPTIONS (description = "All line items, with REST's keys"),
  updated_at TIMESTAMP OPTIONS (description = "The version: when the record last changed"),
  synced_at TIMESTAMP OPTIONS (description = "When it was fetched, which breaks ties within one second"),
  shop STRING OPTIONS (description = "The shop's myshopify.com domain"),
  order_name STRING OPTIONS (description = "As in #1001"),
  cancelled_at TIMESTAMP OPTIONS (description = "When the order was cancelled"),
  is_test BOOL OPTIONS (description = "Whether it is a test order"),
  deleted_at TIMESTAMP OPTIONS (description = "Set only on a tombstone, the row that says that the record was deleted"),
  current_total NUMERIC OPTIONS (description = "The total after refunds and edits"),
  total_tax NUMERIC OPTIONS (description = "All taxes, before refunds"),
  total_discounts NUMERIC OPTIONS (description = "All discounts, before refunds"),
  processed_at TIMESTAMP OPTIONS (description = "When the order was placed, which dates it in Shopify's reports"),
  customer_id INT64 OPTIONS (description = "The customer, if the order has one"),
  tags JSON OPTIONS (description = "Its tags, as a sorted array"),
  source_name STRING OPTIONS (description = "The channel: web, pos, shopify_draft_order, or an app's name or id"),
  shipping_country STRING OPTIONS (description = "The shipping address's country code, such as DE"),
  shipping_province STRING OPTIONS (description = "The shipping address's province code, such as ON"),
  taxes_included BOOL OPTIONS (description = "Whether the subtotal, the line items' prices and shipping include tax"),
  total_shipping NUMERIC OPTIONS (description = "Shipping before discounts and refunds"),
  presentment_currency STRING OPTIONS (description = "The currency that the customer paid in"),
  presentment_total NUMERIC OPTIONS (description = "The total before refunds, in that currency"),
  discount_codes JSON OPTIONS (description = "The codes that were used, as a sorted array"),
  payment_gateways JSON OPTIONS (description = "The gateways that were used, as a sorted array"),
  extra JSON OPTIONS (description = "The fields that SYNC_EXTRA_FIELDS asks for")
)
PARTITION BY DATE(synced_at)
CLUSTER BY order_id
OPTIONS (description = "One row for each version of each order. Read it through orders_latest");
