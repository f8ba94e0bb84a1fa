-- InnoDB's own list has the foreign keys of every database. The low bits of a type are CASCADE and SET NULL.
SELECT COUNT(*) AS acting
FROM /*!80000 information_schema.innodb_foreign */ /*M! information_schema.innodb_sys_foreign */
WHERE type & 15 AND CAST(ref_name AS BINARY) = CONCAT(
  -- MariaDB lists a table by the name of its file.
  CAST(CONVERT(? USING /*!80000 utf8mb4 */ /*M! filename */) AS BINARY), '/',
  CAST(CONVERT(? USING /*!80000 utf8mb4 */ /*M! filename */) AS BINARY))
