CREATE TABLE orders(id INTEGER PRIMARY KEY, customer TEXT, amount INTEGER);
WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < 300000)
INSERT INTO orders SELECT n, printf('customer-%d', n * 7919 % 5003), n * 31 % 997 FROM numbers;
CREATE INDEX by_customer ON orders(customer);
SELECT customer, sum(amount) FROM orders GROUP BY customer ORDER BY 2 DESC, 1 LIMIT 3;
SELECT count(*) FROM orders WHERE customer LIKE '%42%';
