import { messageOf, ServerError, SluiceError } from '../core/errors.js';
import type { Source, SourceContext, SourceType } from '../core/source.js';
import type { ToolSettings } from '../core/tool-settings.js';
import type { SshConfig, Tunnel } from '../core/tunnel.js';

/** A configured source. It is opened on first use, and outlives a reload that leaves its config alone. */
export class SourceHandle {
  /** Set once it is open, which saves most calls a promise. */
  opened: Source | undefined;
  #opening: Promise<Source> | undefined;
  #calls = 0;
  #onIdle: (() => void) | undefined;
  #closed = false;
  #tunnel: Tunnel | undefined;

  constructor(
    readonly type: SourceType,
    readonly config: Readonly<Record<string, unknown>> & ToolSettings,
    readonly context: SourceContext,
    /** Equal for sources that are configured alike. It holds secrets. */
    private readonly fingerprint: string,
    /** Properties that the source gains when it is opened, whatever its engine. */
    readonly extensions?: object,
  ) {}

  get name(): string {
    return this.context.name;
  }

  isConfiguredAs(fingerprint: string): boolean {
    return this.fingerprint === fingerprint;
  }

  open(): Promise<Source> {
    this.#opening ??= this.#open();
    return this.#opening;
  }

  /** Keeps the source open until the matching `release`. */
  retain(): void {
    this.#calls++;
  }

  release(): void {
    if (--this.#calls === 0) this.#onIdle?.();
  }

  async use<S, T>(work: (source: S) => Promise<T>): Promise<T> {
    this.retain();
    try {
      return await work((await this.open()) as S);
    } finally {
      this.release();
    }
  }

  /** Waits for the calls in flight, then closes. */
  async close(): Promise<void> {
    if (this.#calls > 0) {
      await new Promise<void>((resolve) => {
        this.#onIdle = resolve;
      });
    }
    this.#closed = true;
    if (this.opened) return this.#shutDown();
    // A warm-up may be opening it, and waiting for a server that does not answer.
    this.#shutDown().catch(() => {});
  }

  async #shutDown(): Promise<void> {
    const source = await this.#opening?.catch(() => undefined);
    this.opened = this.#opening = undefined;
    await source?.close();
    this.#tunnel?.close();
  }

  async #openTunnel(): Promise<Tunnel | undefined> {
    const ssh = this.config.ssh as SshConfig | undefined;
    if (ssh) this.#tunnel ??= new (await import('../net/ssh/ssh-tunnel.js')).SshTunnel(ssh, this.context);
    return this.#tunnel;
  }

  async #open(): Promise<Source> {
    if (this.#closed) throw new ServerError(`source "${this.name}" was closed; call again`);
    try {
      // Always awaited, so that a failure is forgotten only after `open` has stored this promise.
      const tunnel = await this.#openTunnel();
      const source: Source = await this.type.open(this.config, { ...this.context, tunnel });
      this.opened = Object.assign(source, this.extensions);
      return source;
    } catch (cause) {
      this.#opening = undefined;
      throw cause instanceof SluiceError
        ? cause
        : new ServerError(`unable to open source "${this.name}": ${messageOf(cause)}`, { cause });
    }
  }
}
