-- Each month's sales by whether the order was its customer's first. That needs all of the shop's history in orders_raw.
WITH ranked AS (
  SELECT
    shop,
    order_id,
    ROW_NUMBER() OVER (PARTITION BY shop, customer_id ORDER BY processed_at, created_at, order_id) AS place
  FROM `your-project.shopify.orders_latest`
  WHERE customer_id IS NOT NULL AND is_test IS NOT TRUE
)
SELECT
  s.shop,
  s.currency,
  DATE_TRUNC(s.day, MONTH) AS month,
  CASE WHEN ranked.place = 1 THEN 'new' WHEN ranked.place > 1 THEN 'returning' ELSE 'unknown' END AS customer,
  COUNT(DISTINCT IF(s.reason = 'order', s.order_id, NULL)) AS orders,
  SUM(s.net_sales) AS net_sales
FROM `your-project.shopify.sales_lines` AS s
LEFT JOIN ranked ON ranked.shop = s.shop AND ranked.order_id = s.order_id
GROUP BY s.shop, s.currency, month, customer
ORDER BY s.shop, s.currency, month, customer;
