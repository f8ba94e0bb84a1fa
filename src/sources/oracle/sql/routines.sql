SELECT owner AS routine_schema,
  object_name AS routine_name,
  object_type AS kind,
  CASE owner WHEN SYS_CONTEXT('USERENV', 'CURRENT_SCHEMA') THEN 1 ELSE 0 END AS unqualified
FROM all_objects
WHERE object_type IN ('FUNCTION', 'PROCEDURE', 'PACKAGE')
  AND owner IN (SELECT username FROM all_users WHERE oracle_maintained = 'N')
