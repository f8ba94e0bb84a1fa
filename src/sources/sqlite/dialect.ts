import type { Dialect } from '../../sql/dialect.js';

/** The driver would cut such text at its NUL, so it is bound as a JSON string, which SQLite decodes. */
export function bindsAsJson(value: unknown): boolean {
  return typeof value === 'string' && value.includes('\0');
}

export const SQLITE_DIALECT: Dialect = {
  quotes: {
    "'": { kind: 'string', close: "'" },
    '"': { kind: 'name', close: '"' },
    '`': { kind: 'name', close: '`' },
    '[': { kind: 'name', close: ']', undoubled: true },
  },
  lineComment: /--[^\n]*/y,
  placeholder: /\?\d*|[:@$][\w\u0080-\uffff]+/y,
  bindMark: (_position, value) => (bindsAsJson(value) ? "(? ->> '$')" : '?'),
  emptyList: '',
  fixedScripts: true,
};
