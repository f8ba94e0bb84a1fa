import type { Dialect } from '../../dialect.js';
import type { Table } from '../../schema/model.js';
import type { SchemaView } from '../../schema/view.js';
import { codeTokens } from '../../text/tokens.js';
import type { Analysis, UnknownStatement } from '../model.js';
import { checkDepth, type Node, type Parse, Unreadable, variantOf } from './parser.js';
import { readQuery } from './queries.js';
import { readSchemaChange } from './schema-changes.js';
import { type Reading, Scope } from './scope.js';
import { Spans } from './spans.js';
import { isWrite, readWrite } from './writes.js';

/** Parsing blocks the event loop, for about a millisecond a kilobyte. */
const MAX_CHARACTERS = 64 * 1024;
/** Each `SELECT *, *` or `a + a AS b` doubles what the next one stands for, so a short text can mean billions. */
const MAX_EXPANDED = 200_000;

interface Parsed {
  readonly dialect: Dialect;
  readonly tree: Node;
  readonly spans: Spans;
}

/** The restrictions, the checks and the audit log each read a call's statement, one after another. */
let lastParsed: WeakRef<Parsed> | undefined;

const viewsBySchema = new WeakMap<SchemaView, Map<Table, Analysis | undefined>>();

export function readStatement(
  text: string,
  dialect: Dialect,
  schema: SchemaView | undefined,
  parse: Parse,
): Analysis | UnknownStatement {
  try {
    const { tree, spans } = parsed(text, dialect, parse);
    let expanded = 0;
    const reading: Reading = {
      grammar: grammarOf(dialect),
      spans,
      schema,
      selects: [],
      writes: [],
      tablesRead: [],
      views: new Map(),
      unresolved: [],
      expand(count) {
        expanded += count;
        if (expanded > MAX_EXPANDED)
          throw new Unreadable(
            `its tables and aliases stand for more than ${MAX_EXPANDED} columns and terms`,
          );
      },
      readQuery,
      readWrite,
      readView: (view) => schema && readView(view, dialect, schema, parse),
    };
    return analysisOf(tree, reading);
  } catch (error) {
    // The tree has hundreds of shapes. One that we did not foresee is unknown too, and no fault of the caller's.
    return {
      kind: 'unknown',
      reason: error instanceof Unreadable ? error.message : `it was not understood: ${error}`,
    };
  }
}

const grammarOf = ({ grammar }: Dialect): string => grammar ?? 'generic';

function parsed(text: string, dialect: Dialect, parse: Parse): Parsed {
  const last = lastParsed?.deref();
  if (last?.dialect === dialect && last.spans.text === text) return last;
  if (text.length > MAX_CHARACTERS) throw new Unreadable(`it is longer than ${MAX_CHARACTERS} characters`);
  const tokens = codeTokens(text, dialect);
  checkDepth(tokens);
  const statements = parse(text, grammarOf(dialect));
  if (statements.length !== 1) throw new Unreadable('it is not exactly one statement');
  const result = { dialect, tree: statements[0], spans: new Spans(text, tokens) };
  lastParsed = new WeakRef(result);
  return result;
}

function readView(view: Table, dialect: Dialect, schema: SchemaView, parse: Parse): Analysis | undefined {
  const views = viewsBySchema.get(schema) ?? new Map<Table, Analysis | undefined>();
  viewsBySchema.set(schema, views);
  if (!views.has(view) && view.definition) {
    // Stops a view that reads itself.
    views.set(view, undefined);
    const analysis = readStatement(view.definition, dialect, schema, parse);
    if (analysis.kind !== 'unknown' && analysis.query) views.set(view, analysis);
  }
  return views.get(view);
}

function analysisOf(statement: Node, reading: Reading): Analysis {
  const [kind, node] = variantOf(statement);
  if (kind === 'Explain') {
    const isRun = node.analyze || node.options?.some(({ name }: Node) => /^analy[sz]e$/i.test(name.value));
    return { ...analysisOf(node.statement, reading), explain: isRun ? 'analyze' : 'plan' };
  }
  const scope = new Scope(reading);
  const schemaChange = readSchemaChange(kind, node ?? {}, reading);
  if (isWrite(kind)) readWrite(statement, scope);
  else if (kind !== 'Query' && !schemaChange) throw new Unreadable('it is not a query, a write or DDL');
  const queryNode = kind === 'Query' ? node : schemaChange && node?.query;
  const query = queryNode ? readQuery(queryNode, scope) : undefined;
  const { selects, writes, tablesRead } = reading;
  // `WITH … UPDATE` arrives as a query.
  const write = isWrite(kind) || query?.kind === 'returning' ? writes.at(-1) : undefined;
  const written = writes.flatMap(({ targets }) => targets.flatMap(({ reference }) => reference ?? []));
  const throughViews = written.flatMap(({ table }) => {
    const inside = table?.kind.includes('view') ? reading.readView(table)?.tablesRead : undefined;
    return (inside ?? []).map((reference) => ({ ...reference, view: reference.view ?? table }));
  });
  return {
    kind: schemaChange ? 'ddl' : (write?.kind ?? 'select'),
    text: reading.spans.text,
    query: write ? undefined : query,
    writes,
    schemaChange,
    selects,
    tablesRead,
    views: reading.views,
    tablesWritten: [...written, ...throughViews, ...(schemaChange?.targets ?? [])],
    unresolved: [...new Set(reading.unresolved)],
  };
}
