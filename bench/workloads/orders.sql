-- Loads, indexes, joins and sorts an in-memory order book.
CREATE TABLE customers (id INTEGER PRIMARY KEY, name TEXT, region INTEGER);
CREATE TABLE orders (id INTEGER PRIMARY KEY, customer INTEGER, cents INTEGER, note TEXT);

WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 20000)
INSERT INTO customers SELECT i, printf('customer %d', i), i % 50 FROM n;

WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 500000)
INSERT INTO orders
SELECT i, i * 7919 % 20000 + 1, i * 31 % 9973, printf('order %x', i * 2654435761 % 1000003) FROM n;

CREATE INDEX orders_by_customer ON orders (customer);
CREATE INDEX orders_by_note ON orders (note);

SELECT region, count(*), sum(cents) FROM orders JOIN customers ON customers.id = customer
GROUP BY region ORDER BY 3 DESC LIMIT 5;

SELECT count(DISTINCT upper(note)) FROM orders WHERE note LIKE '%a%';
