import { toText } from '../values.js';
import type { Fields } from './record.js';
import { openingSales, type Sale } from './sales.js';

export interface Agreement {
  reason: 'ORDER' | 'ORDER_EDIT' | 'REFUND' | 'RETURN';
  happenedAt: unknown;
  sales: Sale[];
}

export interface Transaction {
  kind: string;
  status: string;
  gateway: string;
  amount: string;
  /** What a till added to the amount, to reach a sum that coins can pay. */
  rounding?: string;
  processedAt: unknown;
  /** The place of the transaction that this one captures, voids or refunds. */
  parentIndex?: number;
}

/** An order's ledger and its payments, oldest first. */
export interface Books {
  agreements: Agreement[];
  transactions: Transaction[];
}

/** REST has no field for the ledger and payments. Once an order is amended, it keeps them under the key `books`. */
export function booksOf(order: Fields): Books {
  if (order.books) return order.books as Books;
  const happenedAt = order.processed_at ?? order.created_at;
  return {
    agreements: [{ reason: 'ORDER', happenedAt, sales: openingSales(order) }],
    transactions: openingTransactions(order, happenedAt),
  };
}

export function gatewayOf({ payment_gateway_names: names }: Fields): string {
  return (Array.isArray(names) ? toText(names[0]) : undefined) ?? 'manual';
}

function openingTransactions(order: Fields, processedAt: unknown): Transaction[] {
  const gateway = gatewayOf(order);
  const payment = { status: 'SUCCESS', gateway, amount: toText(order.total_price) ?? '0', processedAt };
  const authorisation = { ...payment, kind: 'AUTHORIZATION' };
  if (order.financial_status === 'pending') return [{ ...payment, kind: 'SALE', status: 'PENDING' }];
  if (order.financial_status === 'authorized') return [authorisation];
  if (order.financial_status === 'voided') return [authorisation, { ...payment, kind: 'VOID', parentIndex: 0 }];
  if (gateway === 'paypal') return [authorisation, { ...payment, kind: 'CAPTURE', parentIndex: 0 }];
  return [{ ...payment, kind: 'SALE' }];
}
