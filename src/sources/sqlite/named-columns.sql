-- The columns of every table that has one of the names in a JSON array, in any case.
SELECT 'main' AS schema, t.name, c.name AS "column"
FROM sqlite_schema t, pragma_table_xinfo(t.name) c
WHERE t.type IN ('table', 'view') AND lower(t.name) IN (SELECT value FROM json_each(?))
