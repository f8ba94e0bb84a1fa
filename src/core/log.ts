import { messageOf } from './errors.js';
import { redact } from './secret.js';

export const LOG_LEVELS = ['debug', 'info', 'warn', 'error'] as const;
export type LogLevel = (typeof LOG_LEVELS)[number];

/** Messages must never hold argument values or tokens. Configured secrets are removed here. */
export type Logger = Record<LogLevel, (message: string, cause?: unknown) => void>;

export interface LogOptions {
  level: LogLevel;
  format: 'standard' | 'json';
  /** Whether stdout is free for debug and info lines; it is not when it carries a protocol or a result. */
  stdout: boolean;
}

interface SpanIds {
  readonly traceId: string;
  readonly spanId: string;
  readonly traceFlags: number;
}

let currentSpan: () => SpanIds | undefined = () => undefined;

/** Has every line that is written inside a span name it. Tracing is set up once for the whole process. */
export function logSpans(find: typeof currentSpan): void {
  currentSpan = find;
}

/** These are Toolbox's keys, by which Cloud Logging links a line to its trace. */
function spanFields({ traceId, spanId, traceFlags }: SpanIds): object {
  return {
    'logging.googleapis.com/trace': traceId,
    'logging.googleapis.com/spanId': spanId,
    'logging.googleapis.com/trace_sampled': (traceFlags & 1) === 1,
  };
}

export function createLogger({ level, format, stdout }: LogOptions): Logger {
  const writer = (severity: LogLevel): Logger[LogLevel] => {
    if (LOG_LEVELS.indexOf(severity) < LOG_LEVELS.indexOf(level)) return () => {};
    const name = severity.toUpperCase();
    const toStdout = stdout && (severity === 'debug' || severity === 'info');
    return (text, cause) => {
      const timestamp = new Date().toISOString();
      const message = redact(cause === undefined ? text : `${text}: ${messageOf(cause)}`);
      const span = currentSpan();
      const line =
        format === 'json'
          ? JSON.stringify({ timestamp, severity: name, message, ...(span && spanFields(span)) })
          : `${timestamp} ${name} ${JSON.stringify(message)}${span ? ` trace_id=${span.traceId} span_id=${span.spanId}` : ''}`;
      (toStdout ? process.stdout : process.stderr).write(`${line}\n`);
    };
  };
  return { debug: writer('debug'), info: writer('info'), warn: writer('warn'), error: writer('error') };
}
