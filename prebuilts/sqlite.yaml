kind: source
name: sqlite-source
type: sqlite
database: ${SQLITE_DATABASE}
---
kind: tool
name: execute_sql
type: sqlite-execute-sql
source: sqlite-source
description: Run a SQLite statement and return its rows.
---
kind: tool
name: list_tables
type: sqlite-sql
source: sqlite-source
description: List the tables, by name alone or with their columns, constraints, indexes and triggers.
annotations:
  readOnlyHint: true
jsonColumns: [object_details]
parameters:
  - name: output_format
    type: string
    description: simple gives names alone; detailed gives everything.
    default: detailed
    allowedValues: [simple, detailed]
  - name: table_names
    type: string
    description: Table names separated by commas. Empty means all.
    default: ""
statement: |
  SELECT CASE :output_format WHEN 'simple' THEN json_object('name', t.name) ELSE json_object(
    'schema_name', 'main',
    'object_name', t.name,
    'object_type', t.type,
    'columns', json((
      SELECT json_group_array(json_object(
        'column_name', name, 'data_type', type, 'ordinal_position', cid, 'is_not_nullable', "notnull",
        'column_default', dflt_value, 'is_primary_key', pk > 0))
      FROM pragma_table_xinfo(t.name) WHERE hidden <> 1)),
    'constraints', json((
      SELECT json_group_array(json_object(
        'constraint_name', name, 'constraint_type', kind, 'constraint_columns', json(own_columns),
        'foreign_key_referenced_table', target, 'foreign_key_referenced_columns', json(target_columns)))
      FROM (
        SELECT 'PRIMARY' AS name, 'PRIMARY KEY' AS kind, json_group_array(name ORDER BY pk) AS own_columns,
          NULL AS target, NULL AS target_columns
        FROM pragma_table_info(t.name) WHERE pk > 0 HAVING count(*) > 0
        UNION ALL
        SELECT 'fk_' || t.name || '_' || id, 'FOREIGN KEY', json_group_array("from" ORDER BY seq),
          "table", json_group_array("to" ORDER BY seq)
        FROM pragma_foreign_key_list(t.name) GROUP BY id
        UNION ALL
        SELECT i.name, 'UNIQUE', (SELECT json_group_array(name) FROM pragma_index_info(i.name)), NULL, NULL
        FROM pragma_index_list(t.name) i WHERE i.origin = 'u'))),
    'indexes', json((
      SELECT json_group_array(json_object(
        'index_name', i.name, 'is_unique', i."unique", 'is_primary', i.origin = 'pk',
        'index_columns', json((SELECT json_group_array(name) FROM pragma_index_info(i.name)))))
      FROM pragma_index_list(t.name) i)),
    'triggers', json(coalesce(triggers.list, '[]'))
  ) END AS object_details
  FROM sqlite_schema t
  LEFT JOIN (
    SELECT tbl_name, json_group_array(json_object('trigger_name', name, 'trigger_definition', sql)) AS list
    FROM sqlite_schema WHERE type = 'trigger' GROUP BY tbl_name
  ) triggers ON triggers.tbl_name = t.name
  WHERE t.type = 'table' AND t.name NOT LIKE 'sqlite\_%' ESCAPE '\'
    AND (:table_names = '' OR instr(lower(',' || replace(:table_names, ', ', ',') || ','), lower(',' || t.name || ',')) > 0)
  ORDER BY t.name
---
kind: group
name: sqlite_database_tools
description: Query a SQLite database and list its tables.
tools: [execute_sql, list_tables]
