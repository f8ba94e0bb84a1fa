-- The columns of a CSV file, with those of the engine's guesses that could lose rows or swap days and months.
SELECT unnest(Columns).name AS column_name, unnest(Columns).type AS column_type,
  'Guessed, so check it with read_text and correct it with read_csv: ' || nullif(concat_ws('; ',
    if(SkipRows > 0, 'skip = ' || SkipRows, NULL),
    if(HasHeader, NULL, 'header = false'),
    if(DateFormat NOT LIKE '%Y_%m_%d', 'dateformat = ''' || DateFormat || '''', NULL),
    if(TimestampFormat NOT LIKE '%Y_%m_%d%', 'timestampformat = ''' || TimestampFormat || '''', NULL)
  ), '') AS guesses
FROM sniff_csv($1)
