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

export function createLogger({ level, format, stdout }: LogOptions): Logger {
  const writer = (severity: LogLevel): Logger[LogLevel] => {
    if (LOG_LEVELS.indexOf(severity) < LOG_LEVELS.indexOf(level)) return () => {};
    const name = severity.toUpperCase();
    const toStdout = stdout && (severity === 'debug' || severity === 'info');
    return (text, cause) => {
      const timestamp = new Date().toISOString();
      const message = redact(cause === undefined ? text : `${text}: ${messageOf(cause)}`);
      const line =
        format === 'json'
          ? JSON.stringify({ timestamp, severity: name, message })
          : `${timestamp} ${name} ${JSON.stringify(message)}`;
      (toStdout ? process.stdout : process.stderr).write(`${line}\n`);
    };
  };
  return { debug: writer('debug'), info: writer('info'), warn: writer('warn'), error: writer('error') };
}
