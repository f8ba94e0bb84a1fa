SELECT t.name, (SELECT json_group_array(name) FROM pragma_table_info(t.name) WHERE pk > 0) AS key
FROM pragma_table_list AS t
WHERE t.schema = 'main' AND t.type IN ('table', 'virtual') AND t.name NOT LIKE 'sqlite\_%' ESCAPE '\'
