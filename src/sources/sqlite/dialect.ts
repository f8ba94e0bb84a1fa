import type { Dialect } from '../../sql/dialect.js';

export const SQLITE_DIALECT: Dialect = {
  quotes: {
    "'": { kind: 'string', close: "'" },
    '"': { kind: 'name', close: '"' },
    '`': { kind: 'name', close: '`' },
    '[': { kind: 'name', close: ']', undoubled: true },
  },
  lineComment: /--[^\n]*/y,
  placeholder: /\?\d*|[:@$][\w\u0080-\uffff]+/y,
  // The driver binds a whole float as an integer, which would make `? / 2` round down.
  bindMark: (_position, value) => (Number.isInteger(value) ? '(? * 1.0)' : '?'),
  emptyList: '',
  fixedScripts: true,
};
