SELECT extnamespace::regnamespace::text AS schema FROM pg_extension WHERE extname = $1
