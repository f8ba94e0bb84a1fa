export const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
export const counting = (last) =>
  `WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ${last})`;
export const reads = (statement, rest = {}) => ({
  kind: 'sqlite-sql',
  statement,
  annotations: { readOnlyHint: true },
  ...rest,
});
