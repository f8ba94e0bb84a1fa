import type { Call } from '../core/call.js';
import { isRecord } from '../core/json.js';
import type { SqlStatement } from './database.js';

/** Puts a sqlcommenter comment in front, so that the database's own logs show who asked. */
export function commented(statement: SqlStatement, { commenter, meta, toolName }: Call): SqlStatement {
  if (!commenter) return statement;
  const given = meta?.['dev.mcp-toolbox/telemetry'];
  const client = isRecord(given) ? given : {};
  const tags = {
    client: [client['client.name'], client['client.version']]
      .filter((part) => typeof part === 'string')
      .join('/'),
    'client.agent.id': client['client.agent.id'],
    'client.model': client['client.model'],
    'client.user.id': client['client.user.id'],
    'db.system.name': commenter.system,
    server: commenter.server,
    'tool.name': toolName,
    traceparent: meta?.traceparent,
  };
  // Form encoding leaves "*" alone, which must not be able to end the comment.
  const encode = (value: string): string =>
    new URLSearchParams({ '': value.slice(0, 256) }).toString().slice(1).replaceAll('*', '%2A');
  const pairs = Object.entries(tags).flatMap(([key, value]) =>
    typeof value === 'string' && value ? `${key}='${encode(value)}'` : [],
  );
  return {
    ...statement,
    text: `/*${pairs.join(',')}*/ ${statement.text}`,
    reusable: statement.reusable && !tags.traceparent,
  };
}
