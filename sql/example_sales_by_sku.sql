-- Units and sales for each SKU, without tax. Refunds that name no line count under NULL, so the SKUs add up to net sales.
SELECT
  s.shop,
  s.currency,
  s.sku,
  SUM(IF(s.line_type = 'product' AND s.action_type IN ('order', 'return'), s.quantity, 0)) AS net_units,
  SUM(s.gross_sales) AS gross_sales,
  SUM(s.discounts) AS discounts,
  SUM(s.reversals) AS reversals,
  SUM(s.net_sales) AS net_sales
FROM `your-project.shopify.sales_lines` AS s
-- Edit these: the first and the last day.
WHERE s.day BETWEEN DATE '2026-11-01' AND DATE '2026-11-30'
  AND s.line_type IN ('product', 'adjustment')
GROUP BY s.shop, s.currency, s.sku
ORDER BY s.shop, s.currency, net_sales DESC, s.sku;
