-- A month's sales, beside the money that came in during it.
-- left_to_collect is what customers still owe. If it is negative, they paid for another month or are owed money.
WITH settings AS (
  -- Edit this: the month's first day.
  SELECT DATE '2026-11-01' AS month
),
sold AS (
  SELECT
    shop,
    currency,
    SUM(orders) AS orders,
    SUM(gross_sales) AS gross_sales,
    SUM(discounts) AS discounts,
    SUM(reversals) AS reversals,
    SUM(net_sales) AS net_sales,
    SUM(shipping) AS shipping,
    SUM(duties) AS duties,
    SUM(fees) AS fees,
    SUM(other) AS other,
    SUM(taxes) AS taxes,
    SUM(total_sales) AS total_sales,
    SUM(gift_cards) AS gift_cards,
    SUM(tips) AS tips
  FROM `your-project.shopify.sales_by_day`
  CROSS JOIN settings
  WHERE DATE_TRUNC(day, MONTH) = settings.month
  GROUP BY shop, currency
),
paid AS (
  SELECT
    shop,
    currency,
    SUM(cash) AS cash,
    SUM(rounding) AS cash_rounding,
    -- Each of these is what was paid with it, less what was refunded to it.
    SUM(IF(gateway = 'gift_card', net_payment, 0)) AS gift_cards_spent,
    SUM(IF(gateway = 'shopify_store_credit', net_payment, 0)) AS store_credit_spent
  FROM `your-project.shopify.transactions`
  CROSS JOIN settings
  WHERE DATE_TRUNC(day, MONTH) = settings.month
  GROUP BY shop, currency
)
-- Each side is summed before the join, which would otherwise count a sale once for each payment.
SELECT
  *,
  COALESCE(total_sales + gift_cards + tips, 0)
    - COALESCE(cash - cash_rounding + gift_cards_spent + store_credit_spent, 0) AS left_to_collect
FROM sold
FULL JOIN paid USING (shop, currency)
ORDER BY shop, currency;
