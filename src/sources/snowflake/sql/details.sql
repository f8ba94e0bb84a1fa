SELECT column_name, column_default AS default_value
FROM information_schema.columns
WHERE table_schema = ? AND table_name = ?
