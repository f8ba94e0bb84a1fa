-- The demo shop. Every row is computed from its id, so the database is the same each time it is made.
CREATE TABLE customers (
  id INTEGER PRIMARY KEY,
  name TEXT NOT NULL,
  email TEXT NOT NULL UNIQUE,
  country TEXT NOT NULL,
  joined_on TEXT NOT NULL
);
CREATE TABLE products (
  id INTEGER PRIMARY KEY,
  name TEXT NOT NULL,
  category TEXT NOT NULL,
  price_cents INTEGER NOT NULL,
  stock INTEGER NOT NULL
);
CREATE TABLE orders (
  id INTEGER PRIMARY KEY,
  customer_id INTEGER NOT NULL REFERENCES customers (id),
  placed_on TEXT NOT NULL,
  status TEXT NOT NULL CHECK (status IN ('placed', 'shipped', 'delivered', 'cancelled', 'refunded')),
  tracking_number INTEGER
);
CREATE TABLE order_items (
  order_id INTEGER NOT NULL REFERENCES orders (id),
  product_id INTEGER NOT NULL REFERENCES products (id),
  quantity INTEGER NOT NULL,
  price_cents INTEGER NOT NULL,
  PRIMARY KEY (order_id, product_id)
);
CREATE INDEX orders_by_customer ON orders (customer_id);
CREATE INDEX order_items_by_product ON order_items (product_id);

CREATE TEMP TABLE numbers AS
WITH RECURSIVE counting (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM counting WHERE n < 600)
SELECT n, (n * n * 7919 + n * 104729) % 10007 AS noise FROM counting;

INSERT INTO customers
SELECT n,
  ('["Harbour","Meadow","Juniper","Copper","Lantern","Willow","Summit","Orchard","Fjord","Amber"]' ->> (n % 10))
    || ' ' || ('["Café","Bakery","Studio","Hotel","Books","Kitchen"]' ->> ((n - 1) / 10)),
  'orders' || n || '@example.com',
  '["Germany","Japan","Brazil","Canada","Kenya","Norway","India"]' ->> (noise % 7),
  date('2025-01-01', '+' || (noise % 360) || ' days')
FROM numbers WHERE n <= 60;

INSERT INTO products (name, category, price_cents, stock) VALUES
  ('House espresso, 1 kg', 'coffee', 2450, 140), ('Single-origin filter, 250 g', 'coffee', 1190, 85),
  ('Decaf blend, 500 g', 'coffee', 1390, 32), ('Cold brew bags', 'coffee', 890, 0),
  ('Sencha, 100 g', 'tea', 980, 61), ('Earl Grey, 250 g', 'tea', 1050, 74),
  ('Rooibos, 250 g', 'tea', 790, 12), ('Matcha, 30 g', 'tea', 2190, 25),
  ('Hand grinder', 'equipment', 6900, 18), ('Gooseneck kettle', 'equipment', 5400, 9),
  ('Pour-over set', 'equipment', 3200, 27), ('Milk jug', 'equipment', 1500, 44),
  ('Paper filters, 200', 'supplies', 650, 310), ('Cleaning tablets', 'supplies', 1250, 96),
  ('Takeaway cups, 500', 'supplies', 3900, 58), ('Oat milk, 12 l', 'supplies', 2280, 120);

-- Tracking numbers are past 2^53, where a careless tool would round them.
INSERT INTO orders
SELECT n, 1 + noise % 60, date('2026-01-01', '+' || ((n - 1) * 364 / 600) || ' days'),
  CASE WHEN n > 580 THEN 'placed' WHEN n > 560 THEN 'shipped' WHEN noise % 23 = 0 THEN 'cancelled'
    WHEN noise % 31 = 0 THEN 'refunded' ELSE 'delivered' END,
  CASE WHEN n <= 580 AND noise % 23 <> 0 THEN 7301948265019384757 + n * 1000003 END
FROM numbers;

INSERT INTO order_items
SELECT numbers.n, products.id, 1 + (noise + products.id) % 5, products.price_cents
FROM numbers JOIN products ON products.id = 1 + noise % 16 OR (noise * products.id + n) % 13 = 0;
