SELECT UPPER(TRIM(rdb$procedure_name)) FROM rdb$procedures
UNION
SELECT UPPER(TRIM(rdb$function_name)) FROM rdb$functions
