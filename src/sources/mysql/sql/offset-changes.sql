-- Of the 64 steps that follow each start, those in which the offset of the session from UTC changes, and the first.
SELECT instant, offset_before, offset_after
FROM (
  SELECT instant,
    TIMESTAMPDIFF(SECOND, '1970-01-01', FROM_UNIXTIME(instant)) - instant AS offset_before,
    TIMESTAMPDIFF(SECOND, '1970-01-01', FROM_UNIXTIME(instant + STEP)) - instant - STEP AS offset_after
  FROM (SELECT starts.n + steps.n * STEP AS instant FROM (STARTS) starts CROSS JOIN (SIXTY_FOUR) steps) instants
) spans
WHERE offset_before <> offset_after OR instant = 0
ORDER BY instant
