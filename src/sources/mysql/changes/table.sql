SELECT table_schema, table_name, table_type, engine, (
  SELECT GROUP_CONCAT(DISTINCT event_manipulation) FROM information_schema.triggers
  WHERE event_object_schema = COALESCE(?, DATABASE()) AND event_object_table = ?
) AS trigger_events, VERSION() AS version, @@max_allowed_packet AS max_packet_bytes
FROM information_schema.tables
WHERE table_schema = COALESCE(?, DATABASE()) AND table_name = ?
