import { type Attributes, type Meter, type Span, SpanStatusCode, trace } from '@opentelemetry/api';
import { SluiceError } from '../core/errors.js';
import type { CallObserver } from '../pipeline/request.js';

// The names are Toolbox's, so that its dashboards and alerts go on working.

const BUCKETS = [0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 30, 60, 120, 300];

export interface Instruments {
  recordOperation(seconds: number, attributes: Attributes): void;
  /** Counts a session as active until the returned function is called. */
  openSession(attributes: Attributes): () => void;
  readonly observer: CallObserver;
}

/** Only the kind of failure is recorded: its message may quote an argument or a row. */
export function markFailed(span: Span | undefined, type: string): void {
  span?.setAttribute('error.type', type).setStatus({ code: SpanStatusCode.ERROR });
}

export function toolAttributes(name: string): Attributes {
  return { 'gen_ai.operation.name': 'execute_tool', 'gen_ai.tool.name': name };
}

export function networkAttributes(transport: string): Attributes {
  return transport === 'stdio'
    ? { 'network.transport': 'pipe', 'network.protocol.name': 'stdio' }
    : { 'network.transport': 'tcp', 'network.protocol.name': 'http' };
}

export function createInstruments(meter: Meter): Instruments {
  const seconds = (name: string, description: string) =>
    meter.createHistogram(name, { description, unit: 's', advice: { explicitBucketBoundaries: BUCKETS } });
  const operations = seconds('mcp.server.operation.duration', 'Time to answer an MCP request.');
  const sessions = seconds('mcp.server.session.duration', 'Length of a stdio or SSE session.');
  const calls = seconds('toolbox.tool.execution.duration', 'Time that a tool call takes.');
  const active = meter.createUpDownCounter('toolbox.server.mcp.active_sessions', {
    description: 'Open stdio and SSE sessions.',
    unit: '{session}',
  });
  return {
    recordOperation: (value, attributes) => operations.record(value, attributes),
    openSession(attributes) {
      const started = performance.now();
      active.add(1, attributes);
      return () => {
        active.add(-1, attributes);
        sessions.record((performance.now() - started) / 1000, attributes);
      };
    },
    observer: {
      finished({ request, caller, durationMs, outcome, result, error }) {
        // The name of a tool that does not exist is the caller's own text.
        if (!request) return;
        const { name, type, source } = request.tool;
        const code = error instanceof SluiceError ? error.code : undefined;
        const network = caller.transport === 'cli' ? {} : networkAttributes(caller.transport);
        calls.record(durationMs / 1000, {
          ...toolAttributes(name),
          ...network,
          ...(code && { 'error.type': code }),
        });
        const span = trace.getActiveSpan();
        span?.setAttributes({
          tool_name: name,
          tool_type: type,
          source_name: source?.name,
          source_type: source?.type.type,
          'sluice.outcome': outcome,
          'sluice.rows': result?.kind === 'rows' ? result.count : undefined,
          'sluice.truncated': result?.truncated?.limit,
        });
        if (code) markFailed(span, code);
      },
    },
  };
}
