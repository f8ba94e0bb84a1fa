import type { Dialect } from '../../sql/dialect.js';
import { binding } from './binding.js';

export const SQLITE_DIALECT: Dialect = {
  quotes: {
    "'": { kind: 'string', close: "'" },
    '"': { kind: 'name', close: '"' },
    '`': { kind: 'name', close: '`' },
    '[': { kind: 'name', close: ']', undoubled: true },
  },
  lineComment: /--[^\n]*/y,
  placeholder: /\?\d*|[:@$][\w\u0080-\uffff]+/y,
  bindMark: (_position, value) => binding(value).mark,
  emptyList: '',
  fixedScripts: true,
};
