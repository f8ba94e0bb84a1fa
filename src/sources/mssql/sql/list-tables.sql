SELECT SCHEMA_NAME(t.schema_id) AS schema_name,
  t.name AS object_name,
  CASE @p2 WHEN 'simple' THEN (SELECT t.name AS name FOR JSON PATH, WITHOUT_ARRAY_WRAPPER) ELSE (
    SELECT SCHEMA_NAME(t.schema_id) AS schema_name,
      t.name AS object_name,
      'TABLE' AS object_type,
      USER_NAME(OBJECTPROPERTY(t.object_id, 'OwnerId')) AS owner,
      (SELECT CAST(n.value AS nvarchar(max)) FROM sys.extended_properties n
        WHERE n.class = 1 AND n.major_id = t.object_id AND n.minor_id = 0 AND n.name = 'MS_Description') AS comment,
      JSON_QUERY(COALESCE((
        SELECT c.name AS column_name,
          CONCAT(TYPE_NAME(c.user_type_id), CASE
            WHEN TYPE_NAME(c.user_type_id) IN ('decimal', 'numeric') THEN CONCAT('(', c.precision, ',', c.scale, ')')
            WHEN TYPE_NAME(c.user_type_id) LIKE '%char' OR TYPE_NAME(c.user_type_id) LIKE '%binary'
              THEN REPLACE(CONCAT('(', COLUMNPROPERTY(c.object_id, c.name, 'Precision'), ')'), '-1', 'max')
          END) AS data_type,
          c.column_id AS column_ordinal_position,
          ~c.is_nullable AS is_not_nullable,
          OBJECT_DEFINITION(c.default_object_id) AS column_default,
          (SELECT CAST(n.value AS nvarchar(max)) FROM sys.extended_properties n
            WHERE n.class = 1 AND n.major_id = c.object_id AND n.minor_id = c.column_id AND n.name = 'MS_Description'
          ) AS column_comment
        FROM sys.columns c WHERE c.object_id = t.object_id
        ORDER BY c.column_id FOR JSON PATH, INCLUDE_NULL_VALUES), '[]')) AS columns,
      JSON_QUERY(COALESCE((
        SELECT k.name AS constraint_name,
          CASE k.type WHEN 'PK' THEN 'PRIMARY KEY' WHEN 'UQ' THEN 'UNIQUE' WHEN 'F' THEN 'FOREIGN KEY' ELSE 'CHECK' END
            AS constraint_type,
          OBJECT_DEFINITION(k.object_id) AS constraint_definition,
          JSON_QUERY('[' + COALESCE(own.names, link.names) + ']') AS constraint_columns,
          OBJECT_SCHEMA_NAME(link.target_id) + '.' + OBJECT_NAME(link.target_id) AS foreign_key_referenced_table,
          JSON_QUERY('[' + link.target_names + ']') AS foreign_key_referenced_columns
        FROM sys.objects k
        OUTER APPLY (
          SELECT STRING_AGG('"' + STRING_ESCAPE(COL_NAME(c.object_id, c.column_id), 'json') + '"', ',')
            WITHIN GROUP (ORDER BY c.key_ordinal) AS names
          FROM sys.key_constraints u
          JOIN sys.index_columns c ON c.object_id = u.parent_object_id AND c.index_id = u.unique_index_id
          WHERE u.object_id = k.object_id AND c.key_ordinal > 0) own
        OUTER APPLY (
          SELECT MAX(f.referenced_object_id) AS target_id,
            STRING_AGG('"' + STRING_ESCAPE(COL_NAME(f.parent_object_id, f.parent_column_id), 'json') + '"', ',')
              WITHIN GROUP (ORDER BY f.constraint_column_id) AS names,
            STRING_AGG('"' + STRING_ESCAPE(COL_NAME(f.referenced_object_id, f.referenced_column_id), 'json') + '"', ',')
              WITHIN GROUP (ORDER BY f.constraint_column_id) AS target_names
          FROM sys.foreign_key_columns f WHERE f.constraint_object_id = k.object_id) link
        WHERE k.parent_object_id = t.object_id AND k.type IN ('PK', 'UQ', 'F', 'C')
        ORDER BY k.name FOR JSON PATH, INCLUDE_NULL_VALUES), '[]')) AS constraints,
      JSON_QUERY(COALESCE((
        SELECT i.name AS index_name,
          CONCAT('(', part.plain COLLATE DATABASE_DEFAULT, ')', ' WHERE ' + i.filter_definition COLLATE DATABASE_DEFAULT) AS index_definition,
          i.is_unique,
          i.is_primary_key AS is_primary,
          i.type_desc AS index_method,
          JSON_QUERY('[' + part.names + ']') AS index_columns
        FROM sys.indexes i
        OUTER APPLY (
          SELECT STRING_AGG(CAST(QUOTENAME(COL_NAME(c.object_id, c.column_id)) AS nvarchar(max)), ', ')
              WITHIN GROUP (ORDER BY c.key_ordinal) AS plain,
            STRING_AGG('"' + STRING_ESCAPE(COL_NAME(c.object_id, c.column_id), 'json') + '"', ',')
              WITHIN GROUP (ORDER BY c.key_ordinal) AS names
          FROM sys.index_columns c
          WHERE c.object_id = i.object_id AND c.index_id = i.index_id AND c.key_ordinal > 0) part
        WHERE i.object_id = t.object_id AND i.index_id > 0 AND i.is_hypothetical = 0
        ORDER BY i.index_id FOR JSON PATH, INCLUDE_NULL_VALUES), '[]')) AS indexes,
      JSON_QUERY(COALESCE((
        SELECT g.name AS trigger_name,
          OBJECT_DEFINITION(g.object_id) AS trigger_definition,
          CASE g.is_disabled WHEN 1 THEN 'DISABLED' ELSE 'ENABLED' END AS trigger_enabled_state
        FROM sys.triggers g WHERE g.parent_id = t.object_id
        ORDER BY g.name FOR JSON PATH, INCLUDE_NULL_VALUES), '[]')) AS triggers
    FOR JSON PATH, INCLUDE_NULL_VALUES, WITHOUT_ARRAY_WRAPPER) END AS object_details
FROM sys.tables t
WHERE t.is_ms_shipped = 0
  AND (@p1 = '' OR t.name IN (SELECT TRIM(value) COLLATE CATALOG_DEFAULT FROM STRING_SPLIT(@p1, ',')))
ORDER BY 1, 2
