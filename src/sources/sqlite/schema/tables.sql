-- Shadow tables hold the insides of a virtual one.
SELECT name AS table_name, CASE type WHEN 'virtual' THEN 'virtual table' ELSE type END AS kind
FROM pragma_table_list
WHERE schema = 'main' AND type <> 'shadow' AND name NOT LIKE 'sqlite\_%' ESCAPE '\'
ORDER BY name
