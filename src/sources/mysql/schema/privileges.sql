-- A grantee is written 'user'@'host', and CURRENT_USER() without the quotes.
SELECT DISTINCT CURRENT_USER() AS login, DATABASE() AS own_database, privilege_type AS privilege
FROM (
  SELECT grantee, privilege_type FROM information_schema.user_privileges
  UNION ALL SELECT grantee, privilege_type FROM information_schema.schema_privileges
  UNION ALL SELECT grantee, privilege_type FROM information_schema.table_privileges
) held
WHERE REPLACE(grantee, '''', '') = CURRENT_USER()
