-- Streaming refuses partition values over ten years old. That rules out created_at, and synced_at is never old.
CREATE SCHEMA IF NOT EXISTS `your-project.shopify`;

CREATE TABLE IF NOT EXISTS `your-project.shopify.customers_raw` (
  customer_id INT64 NOT NULL OPTIONS (description = "The customer's id"),
  created_at TIMESTAMP OPTIONS (description = "When the customer was created"),
  updated_at TIMESTAMP OPTIONS (description = "The version: when the record last changed"),
  email STRING OPTIONS (description = "Their email. Blank counts as missing"),
  first_name STRING OPTIONS (description = "Their first name"),
  last_name STRING OPTIONS (description = "Their last name"),
  state STRING OPTIONS (description = "The state of their account, such as enabled"),
  tags JSON OPTIONS (description = "Their tags, as an array"),
  verified_email BOOL OPTIONS (description = "Whether they have verified the email"),
  order_count INT64 OPTIONS (description = "How many orders they have placed"),
  amount_spent NUMERIC OPTIONS (description = "What they have spent in all"),
  currency STRING OPTIONS (description = "The currency of amount_spent"),
  synced_at TIMESTAMP OPTIONS (description = "When it was fetched, which breaks ties within one second"),
  shop STRING OPTIONS (description = "The shop's myshopify.com domain"),
  deleted_at TIMESTAMP OPTIONS (description = "Set only on a tombstone, the row that says that the record was deleted"),
  extra JSON OPTIONS (description = "The fields that SYNC_EXTRA_FIELDS asks for")
)
PARTITION BY DATE(synced_at)
CLUSTER BY customer_id
OPTIONS (description = "One row for each version of each customer. Read it through customers_latest");
