SELECT name AS column_name, default_expression AS default_value FROM system.columns WHERE database = ? AND table = ?
