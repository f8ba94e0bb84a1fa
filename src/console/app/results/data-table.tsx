import type { VNode } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import { Code } from '../code.js';
import { grouped, shortened } from '../format.js';
import { Icon } from '../icons.js';
import { Dialog, Scroller } from '../widgets.js';
import { type Cell, csvOf, type Grid, isNumeric, sortedBy } from './rows.js';

const PAGE_ROWS = 100;
const CELL_CHARACTERS = 80;

function download(grid: Grid, name: string): void {
  const href = URL.createObjectURL(new Blob([csvOf(grid)], { type: 'text/csv' }));
  Object.assign(document.createElement('a'), { href, download: `${name}.csv` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export function DataTable({ grid, name }: { readonly grid: Grid; readonly name: string }): VNode {
  const [sort, setSort] = useState<{ column: number; direction: 1 | -1 }>();
  const [first, setFirst] = useState(0);
  const [opened, open] = useState<{ column: string; text: string }>();
  const { columns } = grid;
  const numeric = useMemo(() => columns.map((_, index) => isNumeric(grid, index)), [grid]);
  const sorted = useMemo(() => (sort ? sortedBy(grid, sort.column, sort.direction) : grid), [grid, sort]);
  const rows = sorted.rows.slice(first, first + PAGE_ROWS);

  const orderOf = (column: number): 'ascending' | 'descending' | undefined =>
    sort?.column === column ? (sort.direction > 0 ? 'ascending' : 'descending') : undefined;
  const cycleSort = (column: number): void => {
    const order = orderOf(column);
    setSort(order === 'descending' ? undefined : { column, direction: order ? -1 : 1 });
    setFirst(0);
  };
  const contentOf = ({ kind, text }: Cell, column: string): VNode | string =>
    kind === 'number' || (text.length <= CELL_CHARACTERS && !text.includes('\n')) ? (
      text
    ) : (
      <button type="button" class="link" title="Show all" onClick={() => open({ column, text })}>
        {shortened(text, CELL_CHARACTERS).replaceAll('\n', '↵')}
      </button>
    );

  return (
    <>
      <Scroller label="Rows" key={first}>
        <table class="data">
          <thead>
            <tr>
              {columns.map((column, index) => (
                <th key={column} scope="col" class={numeric[index] ? 'right' : ''} aria-sort={orderOf(index)}>
                  <button type="button" onClick={() => cycleSort(index)}>
                    {column || '(no name)'}
                  </button>
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {rows.map((row) => (
              <tr>
                {row.map((cell, index) => (
                  <td class={`cell-${cell.kind} ${numeric[index] ? 'right' : ''}`}>
                    {contentOf(cell, columns[index] ?? '')}
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </Scroller>
      <div class="card-foot">
        <button type="button" class="button small" onClick={() => download(sorted, name)}>
          <Icon name="download" />
          Download CSV
        </button>
        {grid.rows.length > PAGE_ROWS && (
          <div class="actions push">
            <span class="muted">
              {grouped(first + 1)}–{grouped(first + rows.length)} of {grouped(grid.rows.length)}
            </span>
            <button
              type="button"
              class="button small"
              disabled={first === 0}
              onClick={() => setFirst(first - PAGE_ROWS)}
            >
              Previous
            </button>
            <button
              type="button"
              class="button small"
              disabled={first + PAGE_ROWS >= grid.rows.length}
              onClick={() => setFirst(first + PAGE_ROWS)}
            >
              Next
            </button>
          </div>
        )}
      </div>
      {opened && (
        <Dialog title={opened.column} onClose={() => open(undefined)}>
          <div class="stack">
            <Code title="The whole value" text={opened.text} />
            <button type="button" class="button push" onClick={() => open(undefined)}>
              Close
            </button>
          </div>
        </Dialog>
      )}
    </>
  );
}
