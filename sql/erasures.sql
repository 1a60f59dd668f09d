-- Every write of the sync obeys this table. Do not drop it, and do not let it expire.
CREATE TABLE IF NOT EXISTS `your-project.shopify.erasures` (
  shop STRING NOT NULL OPTIONS (description = "The shop's myshopify.com domain"),
  erased_key STRING NOT NULL OPTIONS (description = "order_id:ID, customer_id:ID, or email: and a SHA-256 hash"),
  erased_at TIMESTAMP OPTIONS (description = "When it was recorded")
)
OPTIONS (description = "The people whom shopify-bq erase keeps out of the other tables");
