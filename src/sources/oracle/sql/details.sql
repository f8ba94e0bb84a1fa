SELECT column_name, data_default AS default_value
FROM all_tab_columns
WHERE owner = :p1 AND table_name = :p2
