SELECT i.name AS index_name, i.is_unique, COL_NAME(c.object_id, c.column_id) AS column_name
FROM sys.indexes i
JOIN sys.index_columns c ON c.object_id = i.object_id AND c.index_id = i.index_id AND c.key_ordinal > 0
WHERE i.object_id = OBJECT_ID(QUOTENAME(@p1) + '.' + QUOTENAME(@p2)) AND i.is_hypothetical = 0
ORDER BY i.index_id, c.key_ordinal
