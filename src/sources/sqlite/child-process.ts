import { type ChildProcess, spawn } from 'node:child_process';
import type { Readable, Writable } from 'node:stream';
import { AgentError, ServerError } from '../../core/errors.js';
import { fromWire, inPieces } from '../../rows/wire.js';
import { packageFile } from '../../util/package.js';
import type { DatabaseFile, Generation } from './database-file.js';
import { type ChildSettings, HEADER_END, REPLY_END, RESUME, type Reply, type Request } from './messages.js';

export interface Job {
  readonly request: Request;
  answer(reply: Reply): void;
  drain?(reply: Reply): void;
  /** Called if the child ends while this job runs. */
  lost(error: Error): void;
  /** Called if the child will not run this job, because of the one before it. */
  skipped?(): void;
}

/** One child process, which answers its jobs in order. */
export class SqliteChild<J extends Job = Job> {
  /** Sent and not yet answered; the first is running. */
  readonly jobs: J[] = [];
  /** Counts replies, so that a watcher can tell whether it is stuck. */
  answered = 0;
  ready = false;
  /** Gives the reason. */
  readonly exited: Promise<Error>;
  readonly #process: ChildProcess;
  readonly #generation: Generation;
  #hasRun = false;
  #closed = false;
  #ending: Error | undefined;
  #outgoing = '';
  #incoming = '';

  constructor(
    private readonly file: DatabaseFile,
    settings: ChildSettings,
    onReply: () => void = () => {},
  ) {
    this.#generation = file.generation;
    const script = packageFile('dist', 'sqlite-child.js');
    this.#process = spawn(process.execPath, ['--no-warnings', script, String(process.pid)], {
      stdio: ['pipe', 'pipe', 'inherit', 'pipe'],
      windowsHide: true,
    });
    this.exited = new Promise((resolve) => {
      const end = (cause: unknown): void => {
        this.#closed = true;
        this.#ending ??= new ServerError(`the SQLite process ended (${cause})`);
        this.jobs.shift()?.lost(this.#ending);
        this.#skipJobs();
        resolve(this.#ending);
      };
      this.#process.on('error', end).on('close', (status, signal) => end(signal ?? `status ${status}`));
    });
    (this.#process.stdio[3] as Readable)
      .on('error', () => {})
      .on('data', (megabytes: Buffer) => {
        this.#ending = new AgentError(
          `the statement was stopped at ${megabytes} MB of memory, and changed nothing. Build smaller values, or fewer at once.`,
          { code: 'memory-limit' },
        );
      });
    this.#input.on('error', () => {}).write(`${JSON.stringify(settings)}\n`);
    this.#process.stdout?.on('data', (chunk: Buffer) => {
      this.#receive(chunk.toString('latin1'));
      onReply();
    });
  }

  get usable(): boolean {
    return !this.#closed && !this.#generation.replaced;
  }

  get #input(): Writable {
    return this.#process.stdin as Writable;
  }

  /** Jobs that are sent together share a write. */
  send(job: J): void {
    if (this.#ending) {
      job.lost(this.#ending);
      return;
    }
    if (this.#outgoing === '') process.nextTick(() => this.#flush());
    this.#outgoing += `${JSON.stringify({ changedAt: this.file.changedAt, ...job.request })}\n`;
    this.jobs.push(job);
  }

  kill(): void {
    this.#closed = true;
    this.#process.kill('SIGKILL');
  }

  close(): void {
    this.#closed = true;
    if (this.jobs.length > 0 || this.#generation.lostItsLog) this.kill();
    else this.#input.end();
  }

  #flush(): void {
    if (this.#outgoing !== '') this.#input.write(this.#outgoing);
    this.#outgoing = '';
  }

  #receive(text: string): void {
    const parts = text.split(REPLY_END);
    parts[0] = this.#incoming + parts[0];
    this.#incoming = parts.pop() ?? '';
    for (const part of parts) {
      const cut = part.indexOf(HEADER_END);
      this.answered++;
      const rows = part.slice(cut + 1);
      const reply: Reply = Object.assign(JSON.parse(fromWire(part.slice(0, cut))), {
        pieces: inPieces(rows.length, (start, end) => rows.slice(start, end)),
      });
      if (reply.isPiece) this.jobs[0]?.drain?.(reply);
      else if (this.ready) this.#answer(reply);
      this.ready = true;
    }
  }

  #answer(reply: Reply): void {
    const job = this.jobs.shift();
    if (!this.#hasRun) this.file.noteLog();
    this.#hasRun = true;
    if (reply.pauses || reply.retires) this.#skipJobs();
    if (reply.retires) this.close();
    else if (reply.pauses) this.#input.write(`${RESUME}\n`);
    job?.answer(reply);
  }

  #skipJobs(): void {
    this.#outgoing = '';
    for (const job of this.jobs.splice(0)) job.skipped?.();
  }
}
