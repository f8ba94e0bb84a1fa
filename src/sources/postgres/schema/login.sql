WITH own_schemas AS (
  SELECT oid, nspname FROM pg_catalog.pg_namespace WHERE nspname !~ '^(pg_|information_schema$)'
), own_tables AS (
  SELECT c.oid, c.relowner FROM pg_catalog.pg_class c JOIN own_schemas n ON n.oid = c.relnamespace
  WHERE c.relkind IN ('r', 'p')
)
SELECT session_user AS login,
       quote_ident(current_database()) AS database,
       (SELECT string_agg(quote_ident(nspname), ', ' ORDER BY nspname) FROM own_schemas) AS schemas,
       (SELECT json_agg(power) FROM (
          SELECT 'is a superuser' WHERE rolsuper
          UNION ALL SELECT 'can create roles' WHERE rolcreaterole AND NOT rolsuper
          UNION ALL SELECT 'can create databases' WHERE rolcreatedb AND NOT rolsuper
          UNION ALL SELECT 'can replicate the whole server' WHERE rolreplication AND NOT rolsuper
          UNION ALL SELECT 'bypasses row-level security' WHERE rolbypassrls AND NOT rolsuper
          UNION ALL
          SELECT 'is a member of ' || wide.rolname FROM pg_catalog.pg_roles wide
          WHERE NOT me.rolsuper AND pg_has_role(me.oid, wide.oid, 'MEMBER')
            AND (wide.rolsuper OR wide.rolname IN (
              'pg_read_server_files', 'pg_write_server_files', 'pg_execute_server_program', 'pg_signal_backend',
              'rds_superuser', 'cloudsqlsuperuser', 'alloydbsuperuser', 'azure_pg_admin'))
          UNION ALL
          SELECT format('owns %s of the tables', count(*)) FROM own_tables
          WHERE NOT me.rolsuper AND pg_has_role(me.oid, relowner, 'USAGE') HAVING count(*) > 0
          UNION ALL
          SELECT format('can change %s of the tables', count(*)) FROM own_tables t
          WHERE NOT me.rolsuper
            AND (has_table_privilege(me.oid, t.oid, 'DELETE, TRUNCATE')
                 OR has_any_column_privilege(me.oid, t.oid, 'INSERT, UPDATE'))
          HAVING count(*) > 0
        ) found (power)) AS powers
FROM pg_catalog.pg_roles me
WHERE rolname = session_user
