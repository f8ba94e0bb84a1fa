SELECT name AS column_name, iif(hidden > 1, 'generated', dflt_value) AS default_value FROM pragma_table_xinfo(?)
