SELECT n.nspname AS routine_schema,
       p.proname AS routine_name,
       CASE p.prokind WHEN 'p' THEN 'procedure' WHEN 'a' THEN 'aggregate' END AS kind,
       pg_function_is_visible(p.oid) AS unqualified,
       concat('(', pg_get_function_identity_arguments(p.oid), ')', ' returns ' || pg_get_function_result(p.oid)) AS signature,
       obj_description(p.oid, 'pg_proc') AS remarks
FROM pg_catalog.pg_proc p
JOIN pg_catalog.pg_namespace n ON n.oid = p.pronamespace
WHERE n.nspname !~ '^(pg_|information_schema$)'
  AND p.prorettype NOT IN ('trigger'::regtype, 'event_trigger'::regtype)
  AND has_schema_privilege(n.oid, 'USAGE')
  AND has_function_privilege(p.oid, 'EXECUTE')
  -- An extension can bring a thousand functions, which would drown the database's own.
  AND NOT EXISTS (
    SELECT FROM pg_catalog.pg_depend
    WHERE classid = 'pg_catalog.pg_proc'::regclass AND objid = p.oid AND deptype = 'e'
  )
ORDER BY n.nspname, p.proname
