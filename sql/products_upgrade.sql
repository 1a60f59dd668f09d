-- Adds the columns that a table may lack. Safe to repeat.
-- Rows already stored have NULL in them: backfill to give those products complete rows.
ALTER TABLE `your-project.shopify.products_raw`
  ADD COLUMN IF NOT EXISTS extra JSON OPTIONS (description = "The fields that SYNC_EXTRA_FIELDS asks for");
