-- EXPECT NAME TABLE saves the rows that Spark reads. UNEQUAL FOLDER ID writes an equality delete.
CREATE TEMPORARY VIEW source AS SELECT id, id / 4 AS x, IF(id % 7 = 0, NULL, concat('n', id % 5)) AS name,
  date_add(DATE '2026-03-01', int(id % 3)) AS day, timestamp_micros(1772323200000000 + id * 3600000123) AS at,
  CAST(id * 1.25 - 9 AS DECIMAL(9, 2)) AS price, IF(id % 9 = 0, NULL, named_struct('score', int(id), 'tag', 't')) AS customer,
  array(named_struct('a', id)) AS items, map('k', named_struct('v', id)) AS extras FROM range(0, 90, 1, 1);

CREATE TABLE d USING delta PARTITIONED BY (day) LOCATION '$ROOT/delta/changed' TBLPROPERTIES (
  'delta.enableDeletionVectors' = true, 'delta.columnMapping.mode' = 'name', 'delta.checkpointInterval' = 3)
  AS SELECT * FROM source WHERE id < 60;
DELETE FROM d WHERE id % 10 = 1;
EXPECT delta/changed@1 d;
ALTER TABLE d RENAME COLUMN name TO title;
ALTER TABLE d RENAME COLUMN customer.score TO rank;
ALTER TABLE d ADD COLUMN name STRING;
INSERT INTO d SELECT *, 'new' FROM source WHERE id >= 60;
UPDATE d SET x = -1 WHERE id % 10 = 2;
EXPECT delta/changed d;

CREATE TABLE ice.iceberg.changed USING iceberg PARTITIONED BY (day) TBLPROPERTIES (
  'write.delete.mode' = 'merge-on-read', 'write.update.mode' = 'merge-on-read', 'write.delete.granularity' = 'partition')
  AS SELECT * FROM source WHERE id < 60;
DELETE FROM ice.iceberg.changed WHERE id % 10 = 1;
ALTER TABLE ice.iceberg.changed CREATE TAG early;
EXPECT iceberg/changed@early ice.iceberg.changed;
ALTER TABLE ice.iceberg.changed RENAME COLUMN name TO title;
ALTER TABLE ice.iceberg.changed RENAME COLUMN customer.score TO rank;
ALTER TABLE ice.iceberg.changed ALTER COLUMN customer.rank TYPE BIGINT;
ALTER TABLE ice.iceberg.changed ADD COLUMN name STRING;
ALTER TABLE ice.iceberg.changed REPLACE PARTITION FIELD day WITH bucket(2, id);
INSERT INTO ice.iceberg.changed SELECT *, 'new' FROM source WHERE id >= 60;
UPDATE ice.iceberg.changed SET x = -1 WHERE id % 10 = 2;
EXPECT iceberg/changed ice.iceberg.changed;

CREATE TABLE ice.iceberg.mixed USING iceberg TBLPROPERTIES ('format-version' = 3, 'write.delete.mode' = 'merge-on-read')
  AS SELECT * FROM source WHERE id < 30;
ALTER TABLE ice.iceberg.mixed SET TBLPROPERTIES ('write.format.default' = 'orc');
INSERT INTO ice.iceberg.mixed SELECT * FROM source WHERE id BETWEEN 30 AND 59;
ALTER TABLE ice.iceberg.mixed SET TBLPROPERTIES ('write.format.default' = 'avro');
INSERT INTO ice.iceberg.mixed SELECT * FROM source WHERE id >= 60;
DELETE FROM ice.iceberg.mixed WHERE id % 10 = 1;
UNEQUAL iceberg/mixed 5;
UNEQUAL iceberg/mixed 44;
INSERT INTO ice.iceberg.mixed SELECT * FROM source WHERE id = 5;
ALTER TABLE ice.iceberg.mixed RENAME COLUMN customer.score TO rank;
ALTER TABLE ice.iceberg.mixed RENAME COLUMN name TO title;
EXPECT iceberg/mixed ice.iceberg.mixed;

CREATE TABLE o USING orc OPTIONS (compression 'zstd') LOCATION '$ROOT/orc/types' AS SELECT *, float(x) AS f, id % 2 = 0 AS even,
  binary(name) AS bytes, timestamp_micros(-id * 1234567) AS early, date_add(DATE '1500-01-01', int(id) * 500) AS old,
  CAST(id * -1e25 AS DECIMAL(38, 6)) AS huge, tinyint(id - 45) AS tiny, IF(id % 40 = 0, id * 1000000000, id % 5) AS patched FROM source;
EXPECT orc/types o;
