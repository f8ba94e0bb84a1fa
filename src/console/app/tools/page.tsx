import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { ListedTool } from '../../../client/transport.js';
import { counted, matcher } from '../format.js';
import { onlyReads, useTools, useToolsets } from '../mcp.js';
import { hrefOf, Link, navigate, route } from '../router.js';
import { Badge, Empty, LongList, Notice, Search, Select } from '../widgets.js';
import { ToolView } from './tool-view.js';

/** A first visit opens on a tool that is safe to try with one click. */
const runsAtOnce = (tool: ListedTool): boolean => onlyReads(tool) && !tool.inputSchema?.required?.length;

export function ToolsPage(): VNode {
  const { toolset = '', tool: chosen } = route.value.query;
  const { value: tools = [], error, busy } = useTools(toolset);
  const toolsets = useToolsets();
  const [search, setSearch] = useState('');
  const matches = matcher(search);
  const found = tools.filter(({ name, description }) => matches(`${name} ${description}`));
  const tool = chosen ? tools.find(({ name }) => name === chosen) : (tools.find(runsAtOnce) ?? tools[0]);
  return (
    <div class="split">
      <aside aria-label="Tools">
        <div class="stack tight">
          <Search label="Search tools" value={search} onChange={setSearch} />
          {toolsets.length > 0 && (
            <Select
              label="Toolset"
              none="All toolsets"
              options={toolsets}
              value={toolset}
              onChange={(name) => navigate(hrefOf('tools', { toolset: name }))}
            />
          )}
        </div>
        <p class="list-title" role="status">
          {busy && tools.length === 0 ? 'Loading…' : counted(found.length, 'tool')}
        </p>
        {tools.length > 0 && (
          <LongList items={found}>
            {(item) => (
              <Link href={hrefOf('tools', { toolset, tool: item.name })} current={item === tool}>
                <span class="list-name">
                  <code>{item.name}</code>
                  {!onlyReads(item) && <Badge tone="warn">writes</Badge>}
                </span>
                <span class="list-note">{item.description}</span>
              </Link>
            )}
          </LongList>
        )}
      </aside>
      <div class="page">
        {tool ? <ToolView key={tool.name} tool={tool} /> : <h1 class="unseen">Tools</h1>}
        {error && (
          <Notice tone="bad" title="The tools could not be listed">
            {error}. If this server needs a token, add it under Headers.
          </Notice>
        )}
        {!tool && !error && !busy && (
          <Empty icon="tools" title={chosen ? `No tool is called ${chosen}` : 'No tools are served'} />
        )}
      </div>
    </div>
  );
}
