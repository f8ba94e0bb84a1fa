import type { ChildProcess } from 'node:child_process';
import type { Peer } from '../../core/call.js';
import { redact } from '../../core/secret.js';
import { clipped } from '../output.js';

const PROGRESS_MILLISECONDS = 100;
/** Kept past the limit, so that a secret which straddles it is still recognised. */
const MARGIN = 4096;

/** The start of what a command prints on both streams, passed on line by line as progress. */
export class CommandOutput {
  #text = '';
  #reported = 0;
  #timer: NodeJS.Timeout | undefined;

  constructor(
    child: ChildProcess,
    private readonly mostBytes: number,
    private readonly peer: Peer,
  ) {
    for (const stream of [child.stdout, child.stderr])
      stream?.setEncoding('utf8').on('data', (piece) => this.#add(piece));
  }

  finish(): { output: string; truncated: boolean } {
    clearTimeout(this.#timer);
    const clean = redact(this.#text);
    const output = clipped(clean, this.mostBytes);
    return { output, truncated: output.length < clean.length || this.#text.length > this.mostBytes + MARGIN };
  }

  #add(piece: string): void {
    if (this.#text.length > this.mostBytes + MARGIN) return;
    this.#text += piece;
    if (this.peer.progress) this.#timer ??= setTimeout(() => this.#report(), PROGRESS_MILLISECONDS);
  }

  #report(): void {
    this.#timer = undefined;
    const end = this.#text.lastIndexOf('\n', this.mostBytes) + 1;
    if (end <= this.#reported) return;
    this.peer.progress?.(end, undefined, redact(this.#text.slice(this.#reported, end)));
    this.#reported = end;
  }
}
