import type { Dialect } from '../../sql/dialect.js';

export const SQL_PLUS_PLUS: Dialect = {
  quotes: {
    "'": { kind: 'string', close: "'", backslash: true },
    '"': { kind: 'string', close: '"', backslash: true, undoubled: true },
    '`': { kind: 'name', close: '`', backslash: true },
  },
  lineComment: /--[^\r\n]*/y,
  placeholder: /[$@]\w+|\?/y,
  bindMark: (position) => `$${position}`,
};
