-- A sorting key is not unique, so it is shown as an index and not as a key.
WITH (?, ?) AS wanted
SELECT 'order by' AS index_name, concat('(', sorting_key, ')') AS definition
FROM system.tables WHERE database = wanted.1 AND name = wanted.2 AND sorting_key != ''
UNION ALL
SELECT 'partition by', concat('(', partition_key, ')')
FROM system.tables WHERE database = wanted.1 AND name = wanted.2 AND partition_key != ''
