CREATE OR REPLACE VIEW `your-project.shopify.customers_latest`
OPTIONS (description = "The newest row of each customer that still exists")
AS
SELECT *
FROM (
  SELECT *
  FROM `your-project.shopify.customers_raw`
  WHERE TRUE
  -- updated_at counts whole seconds, so synced_at breaks ties.
  QUALIFY ROW_NUMBER() OVER (
      PARTITION BY shop, customer_id
      ORDER BY updated_at DESC NULLS LAST, synced_at DESC NULLS LAST
    ) = 1
)
-- This comes after the ranking, or a deleted customer's previous row would take its place.
WHERE deleted_at IS NULL;

-- The description is set separately, because the view has whatever columns the table has.
ALTER VIEW `your-project.shopify.customers_latest`
  ALTER COLUMN IF EXISTS customer_id SET OPTIONS (description = "The customer's id"),
  ALTER COLUMN IF EXISTS created_at SET OPTIONS (description = "When the customer was created"),
  ALTER COLUMN IF EXISTS updated_at SET OPTIONS (description = "The version: when the record last changed"),
  ALTER COLUMN IF EXISTS email SET OPTIONS (description = "Their email. Blank counts as missing"),
  ALTER COLUMN IF EXISTS first_name SET OPTIONS (description = "Their first name"),
  ALTER COLUMN IF EXISTS last_name SET OPTIONS (description = "Their last name"),
  ALTER COLUMN IF EXISTS state SET OPTIONS (description = "The state of their account, such as enabled"),
  ALTER COLUMN IF EXISTS tags SET OPTIONS (description = "Their tags, as an array"),
  ALTER COLUMN IF EXISTS verified_email SET OPTIONS (description = "Whether they have verified the email"),
  ALTER COLUMN IF EXISTS order_count SET OPTIONS (description = "How many orders they have placed"),
  ALTER COLUMN IF EXISTS amount_spent SET OPTIONS (description = "What they have spent in all"),
  ALTER COLUMN IF EXISTS currency SET OPTIONS (description = "The currency of amount_spent"),
  ALTER COLUMN IF EXISTS synced_at SET OPTIONS (description = "When it was fetched, which breaks ties within one second"),
  ALTER COLUMN IF EXISTS shop SET OPTIONS (description = "The shop's myshopify.com domain"),
  ALTER COLUMN IF EXISTS deleted_at SET OPTIONS (description = "Set only on a tombstone, the row that says that the record was deleted"),
  ALTER COLUMN IF EXISTS extra SET OPTIONS (description = "The fields that SYNC_EXTRA_FIELDS asks for");
