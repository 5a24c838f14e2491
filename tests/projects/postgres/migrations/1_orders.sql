CREATE TABLE orders (id integer PRIMARY KEY, customer text NOT NULL, paid boolean NOT NULL);
INSERT INTO orders VALUES (1, 'ada', true), (2, 'bob', true);
