CREATE LOGIN sluice_reader WITH PASSWORD = '<choose a password>';
CREATE USER sluice_reader FOR LOGIN sluice_reader;
ALTER ROLE db_datareader ADD MEMBER sluice_reader;
GRANT VIEW DEFINITION, SHOWPLAN TO sluice_reader;
