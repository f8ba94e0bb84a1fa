import type { Dialect } from '../../sql/dialect.js';

export const CQL: Dialect = {
  quotes: { "'": { kind: 'string', close: "'" }, '"': { kind: 'name', close: '"' } },
  lineComment: /(?:--|\/\/)[^\r\n]*/y,
  opaque: /\$\$[\s\S]*?\$\$/y,
  placeholder: /\?/y,
  bindMark: () => '?',
};
