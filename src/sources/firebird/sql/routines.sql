SELECT TRIM(rdb$procedure_name) AS routine_name, 'procedure' AS kind, 1 AS unqualified, rdb$description AS remarks
FROM rdb$procedures
WHERE COALESCE(rdb$system_flag, 0) = 0 AND rdb$package_name IS NULL
UNION ALL
SELECT TRIM(rdb$function_name), 'function', 1, rdb$description
FROM rdb$functions
WHERE COALESCE(rdb$system_flag, 0) = 0 AND rdb$package_name IS NULL
