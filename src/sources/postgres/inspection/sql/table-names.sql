SELECT n.nspname AS schema_name, c.relname AS object_name, c.oid, c.relkind, c.relowner
FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
WHERE c.relkind IN ('r', 'p') AND USER_SCHEMA(n.nspname) AND c.oid <> ALL($hidden::oid[])
  AND ($table_names = '' OR c.relname = ANY(NAME_LIST($table_names))
    OR n.nspname || '.' || c.relname = ANY(NAME_LIST($table_names)))
ORDER BY 1, 2
