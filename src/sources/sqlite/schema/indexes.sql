SELECT i.name AS index_name,
       iif(i."unique", 'unique ', '') || substr(s.sql, instr(s.sql, '(')) AS definition
FROM pragma_index_list(?) i
JOIN sqlite_schema s ON s.name = i.name AND s.type = 'index'
WHERE i.origin = 'c'
ORDER BY i.name
