import type { VNode } from 'preact';
import { useEffect, useMemo, useState } from 'preact/hooks';
import type { Health, SourceSummary, TableSummary } from '../../api.js';
import { Locked } from '../access.js';
import { counted, duration, matcher } from '../format.js';
import { Icon } from '../icons.js';
import { useTools } from '../mcp.js';
import { overview, token, useServer } from '../operator.js';
import { hrefOf, Link, route } from '../router.js';
import { Badge, Empty, LongList, Notice, Search } from '../widgets.js';
import { Editor, takesOnlySql } from './editor.js';
import { TableDetails } from './table-details.js';

const HEALTH_MS = 30_000;

export function SchemaPage(): VNode | null {
  const { value: tools = [], busy } = useTools();
  if (!token.value) {
    const editors = tools.filter(takesOnlySql);
    return (
      <div class="page">
        {editors.length > 0 ? <Editor tools={editors} /> : <h1 class="unseen">Schema</h1>}
        <Locked what="Browsing sources and tables" />
      </div>
    );
  }
  if (!overview.value) return null;
  const { sources } = overview.value;
  const source = sources.find(({ name }) => name === route.value.query.source) ?? sources[0];
  if (!source) return <Empty icon="schema" title="The config has no sources" />;
  const editors = tools.filter(({ name }) => source.editors.includes(name));
  return (
    <SourceView key={source.name} source={source} sources={sources}>
      {editors.length > 0 ? (
        <Editor tools={editors} />
      ) : (
        <Empty icon="code" title={busy ? 'Listing the tools…' : 'No SQL tool is served here'} />
      )}
    </SourceView>
  );
}

function SourceLink({
  source,
  current,
}: {
  readonly source: SourceSummary;
  readonly current: boolean;
}): VNode {
  const [round, setRound] = useState(0);
  const { value, error, busy } = useServer<Health>('health', { source: source.name }, round);
  useEffect(() => {
    const timer = busy ? undefined : setInterval(() => document.hidden || setRound(round + 1), HEALTH_MS);
    return () => clearInterval(timer);
  }, [busy, round]);
  const time = value?.milliseconds;
  return (
    <Link href={hrefOf('schema', { source: source.name })} current={current}>
      <span class="list-name">
        <code>{source.name}</code>
        {error && <Badge tone="bad">down</Badge>}
        {time !== undefined && <Badge tone="good">up · {duration(time)}</Badge>}
        {!error && time === undefined && <Badge>{value ? 'no check' : 'checking'}</Badge>}
      </span>
      <span class="list-note">{error ?? source.type}</span>
    </Link>
  );
}

interface SourceViewProps {
  readonly source: SourceSummary;
  readonly sources: readonly SourceSummary[];
  /** The SQL editor. */
  readonly children: VNode;
}

function SourceView({ source, sources, children: editor }: SourceViewProps): VNode {
  const { table: chosen, view } = route.value.query;
  const { value: tables, error, busy } = useServer<TableSummary[]>('tables', { source: source.name });
  const [search, setSearch] = useState('');
  const found = useMemo(() => {
    const matches = matcher(search);
    const byColumn = ({ name, columns }: TableSummary): boolean => !matches(name) && columns.some(matches);
    return [
      ...(tables ?? []).filter(({ name }) => matches(name)).map((table) => ({ table, note: '' })),
      ...(tables ?? [])
        .filter(byColumn)
        .map((table) => ({ table, note: table.columns.filter(matches).join(', ') })),
    ];
  }, [tables, search]);
  const editing = view === 'sql';
  const table = editing ? undefined : (chosen ?? tables?.[0]?.name);

  function detail(): VNode {
    if (editing) return editor;
    if (table !== undefined) return <TableDetails key={table} source={source} name={table} />;
    return (
      <>
        <h1 class="name">{source.name}</h1>
        {source.sql && error ? (
          <Notice tone="bad" title="The tables could not be read">
            <pre>{error}</pre>
          </Notice>
        ) : (
          <Empty icon="schema" title={busy ? 'Reading the schema…' : 'There are no tables to list'}>
            {!source.sql && <p>Only SQL sources list them here. This source's own tools are under Tools.</p>}
          </Empty>
        )}
      </>
    );
  }

  return (
    <div class="split">
      <aside aria-label="Sources and tables">
        <p class="list-title">{counted(sources.length, 'source')}</p>
        <div class="sources">
          <LongList items={sources}>
            {(item) => <SourceLink key={item.name} source={item} current={item === source} />}
          </LongList>
        </div>
        {source.editors.length > 0 && (
          <Link
            class="button wide"
            href={hrefOf('schema', { source: source.name, view: 'sql' })}
            current={editing}
          >
            <Icon name="code" />
            SQL editor
          </Link>
        )}
        {tables && (
          <>
            <Search label="Search tables and columns" value={search} onChange={setSearch} />
            <p class="list-title" role="status">
              {counted(found.length, 'table')}
            </p>
            <LongList items={found}>
              {({ table: { name, kind }, note }) => (
                <Link href={hrefOf('schema', { source: source.name, table: name })} current={name === table}>
                  <span class="list-name">
                    <Icon name="table" />
                    <code>{name}</code>
                    {kind !== 'table' && <Badge>{kind}</Badge>}
                  </span>
                  {note && <span class="list-note">{note}</span>}
                </Link>
              )}
            </LongList>
          </>
        )}
      </aside>
      <div class="page">{detail()}</div>
    </div>
  );
}
