SELECT TRIM(r.rdb$relation_name) AS table_name,
  TRIM(IIF(r.rdb$view_blr IS NULL, 'table', 'view')) AS kind,
  1 AS unqualified,
  r.rdb$description AS remarks
FROM rdb$relations r
WHERE COALESCE(r.rdb$system_flag, 0) = 0
  AND (CURRENT_USER IN ('SYSDBA', r.rdb$owner_name) OR CURRENT_ROLE = 'RDB$ADMIN' OR EXISTS (
    SELECT 1 FROM rdb$user_privileges p
    WHERE p.rdb$relation_name = r.rdb$relation_name AND p.rdb$privilege = 'S'
      AND p.rdb$user IN (CURRENT_USER, CURRENT_ROLE, 'PUBLIC')))
ORDER BY 1
