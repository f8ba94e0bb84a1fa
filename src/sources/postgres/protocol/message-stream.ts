export interface MessageHandler {
  /** How many of a message's bytes to deliver: all, the first few, or -1 for no delivery. */
  wanted(type: number, length: number): number;
  message(type: number, buffer: Buffer, start: number, end: number): void;
}

const HEADER_BYTES = 5;

/** `readInt32BE` without the checks of its argument, which cost a seventh of the time that a row takes. */
export function lengthAt(bytes: Buffer, at: number): number {
  return (
    ((bytes[at] as number) << 24) |
    ((bytes[at + 1] as number) << 16) |
    ((bytes[at + 2] as number) << 8) |
    (bytes[at + 3] as number)
  );
}

/** Cuts the server's bytes into messages. One that is not wanted is skipped without being buffered. */
export class MessageStream {
  #header: Buffer | undefined;
  #partial: { type: number; body: Buffer; filled: number } | undefined;
  #toSkip = 0;

  constructor(private readonly handler: MessageHandler) {}

  push(data: Buffer): void {
    const chunk = this.#header ? Buffer.concat([this.#header, data]) : data;
    this.#header = undefined;
    let at = this.#partial ? this.#fill(chunk, 0) : 0;
    while (at < chunk.length) {
      if (this.#toSkip > 0) {
        const skipped = Math.min(this.#toSkip, chunk.length - at);
        this.#toSkip -= skipped;
        at += skipped;
      } else if (chunk.length - at < HEADER_BYTES) {
        this.#header = chunk.subarray(at);
        return;
      } else {
        const type = chunk[at] as number;
        const length = lengthAt(chunk, at + 1) - 4;
        const wanted = this.handler.wanted(type, length);
        at += HEADER_BYTES;
        this.#toSkip = length - Math.max(wanted, 0);
        if (wanted < 0) continue;
        if (at + wanted <= chunk.length) {
          this.handler.message(type, chunk, at, at + wanted);
          at += wanted;
        } else {
          this.#partial = { type, body: Buffer.allocUnsafe(wanted), filled: 0 };
          at = this.#fill(chunk, at);
        }
      }
    }
  }

  #fill(chunk: Buffer, at: number): number {
    const partial = this.#partial as { type: number; body: Buffer; filled: number };
    const copied = chunk.copy(partial.body, partial.filled, at);
    partial.filled += copied;
    if (partial.filled === partial.body.length) {
      this.#partial = undefined;
      this.handler.message(partial.type, partial.body, 0, partial.body.length);
    }
    return at + copied;
  }
}
