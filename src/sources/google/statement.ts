import type { Call } from '../../core/call.js';
import { Refusal } from '../../core/errors.js';
import { type ConfigOf, described, text } from '../../core/fields.js';
import { parameterList, type ValueSpec } from '../../core/parameter-definition.js';
import type { ConfigReport } from '../../core/source.js';
import type { Arguments } from '../../core/tool.js';
import type { SqlStatement } from '../../sql/database.js';
import type { Dialect } from '../../sql/dialect.js';
import { compileStatement } from '../../sql/fixed-statement.js';
import { modelStatements } from '../../sql/free-form-tool.js';

/** Google's APIs take the text whole, and find its placeholders themselves. */
export function sentWhole(lexing: Omit<Dialect, 'placeholder' | 'bindMark'>): Dialect {
  return { ...lexing, placeholder: /(?!)/y, bindMark: () => '?', block: /^/ };
}

export const GOOGLE_SQL = sentWhole({
  quotes: {
    "'": { kind: 'string', close: "'", backslash: true, undoubled: true },
    '"': { kind: 'string', close: '"', backslash: true, undoubled: true },
    '`': { kind: 'name', close: '`', backslash: true, undoubled: true },
  },
  lineComment: /(?:#|--)[^\n\r]*/y,
  opaque: /('''|""")(?:\\[\s\S]?|[^\\])*?(?:\1|$)/y,
});

/** These APIs need a type even for NULL and for an empty array, so a value keeps its declaration. */
export interface TypedValue {
  readonly name: string;
  readonly spec: ValueSpec;
  readonly value: unknown;
}

export interface TypedStatement extends SqlStatement {
  readonly values: readonly TypedValue[];
}

export const statementFields = {
  statement: described(text(), 'The SQL, with a placeholder for each parameter.'),
  parameters: described(parameterList(), 'Values that are bound to placeholders.'),
  templateParameters: described(parameterList(), 'Values that {{.name}} writes into the text.'),
};

const EMBEDDING: ValueSpec = { type: 'array', items: { type: 'float' } };

export function compileTyped(
  config: ConfigOf<typeof statementFields>,
  dialect: Dialect,
  report: ConfigReport,
): (args: Arguments) => TypedStatement {
  const { bind } = compileStatement({ ...config, parameters: [] }, dialect, report);
  return (args) => ({
    ...only(bind(args)),
    values: config.parameters.map((parameter) => ({
      name: parameter.name,
      spec: parameter.embeddedBy ? EMBEDDING : parameter,
      value: args[parameter.name],
    })),
  });
}

export function modelStatement(sql: string, dialect: Dialect, call: Call): TypedStatement {
  return { ...only(modelStatements(sql, dialect, call)), text: sql, values: [] };
}

export function ownStatement(sql: string): TypedStatement {
  return { text: sql, values: [], author: 'operator', reusable: false };
}

function only([statement]: readonly SqlStatement[]): SqlStatement {
  if (!statement) throw new Refusal('there is no statement to run.');
  return statement;
}

/** The names that BigQuery and Spanner share. */
export const TYPE_NAMES = {
  string: 'STRING',
  integer: 'INT64',
  float: 'FLOAT64',
  boolean: 'BOOL',
  map: 'JSON',
  array: 'ARRAY',
} as const;

export const itemsOf = ({ items }: ValueSpec): ValueSpec => items ?? { type: 'string' };
