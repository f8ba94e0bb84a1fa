SELECT SUSER_SNAME() AS login_name, CASE WHEN held = 1 THEN ability END AS ability
FROM (VALUES
  (IS_SRVROLEMEMBER('sysadmin'), 'is a sysadmin'),
  (IS_ROLEMEMBER('db_owner'), 'owns the database'),
  (IS_ROLEMEMBER('db_datawriter'), 'can change every table'),
  (IS_ROLEMEMBER('db_ddladmin'), 'can change the schema')
) AS abilities (held, ability)
