SELECT catalog_name, schema_name
FROM information_schema.schemata
WHERE schema_name NOT IN ('information_schema', 'crdb_internal') AND left(schema_name, 3) <> 'pg_'
ORDER BY schema_name
