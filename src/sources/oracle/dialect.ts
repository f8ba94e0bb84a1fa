import type { Dialect } from '../../sql/dialect.js';
import { COLON_MARK, Q_STRING, STANDARD_LEXING } from '../../sql/driver-dialects.js';

export const ORACLE_DIALECT: Dialect = {
  ...STANDARD_LEXING,
  opaque: new RegExp(`[nN]?${Q_STRING.source}`, Q_STRING.flags),
  placeholder: COLON_MARK,
  bindMark: (position) => `:p${position}`,
  reusesMarks: true,
  emptyList: 'SELECT NULL FROM DUAL WHERE 1 = 0',
  block:
    /^(?:BEGIN |DECLARE |< <|(?:WITH|CREATE(?: OR REPLACE)?(?: (?:NON)?EDITIONABLE)?) (?:FUNCTION|PROCEDURE|PACKAGE|TRIGGER|TYPE)\b)/,
};
