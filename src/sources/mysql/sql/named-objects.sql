-- Every placeholder takes the same list of lower-case names.
SELECT 'routine' AS kind FROM information_schema.routines WHERE FIND_IN_SET(LOWER(routine_name), ?)
UNION
SELECT 'trigger' FROM information_schema.triggers WHERE FIND_IN_SET(LOWER(event_object_table), ?)
UNION
SELECT IF(table_type = 'VIEW', 'view', 'no rollback')
FROM information_schema.tables
WHERE FIND_IN_SET(LOWER(table_name), ?)
  AND (table_schema = DATABASE() OR FIND_IN_SET(LOWER(table_schema), ?))
  AND (table_type IN ('VIEW', 'SEQUENCE') OR engine <> 'InnoDB')
