// Written by "sluice types". Do not edit.

export interface Tools {
  /** Cancel an order that has not shipped yet. No rows are affected if it has. */
  cancel_order: {
    /** The order to cancel. */
    order_id: number | bigint;
  };
  /** A customer's orders, newest first, with their totals and tracking numbers. */
  customer_orders: {
    /** The id from find_customers. */
    customer_id: number | bigint;
  };
  /** Run a SQLite query on the tables customers, products, orders and order_items. */
  execute_sql: {
    /** The SQL to run. */
    sql: string;
  };
  /** Find customers by part of their name. */
  find_customers: {
    /** Part of the customer's name. */
    name: string;
  };
  /** The best-selling products by revenue, leaving out cancelled and refunded orders. */
  top_products: {
    /** Only this category. */
    category?: 'coffee' | 'tea' | 'equipment' | 'supplies' | null;
    /** How many products to return. @default 5 */
    limit?: number | bigint | null;
  };
}
