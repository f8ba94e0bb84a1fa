/**
 * Tells the work of one call to stop. An AbortController costs a measurable share of a key lookup, so
 * one is made only for code that asks for `signal`.
 */
export class Cancellation {
  /** Why the call must stop; undefined while it may go on. */
  reason: Error | undefined;
  #listeners: ((reason: Error) => void)[] = [];
  #controller: AbortController | undefined;

  get signal(): AbortSignal {
    if (!this.#controller) {
      this.#controller = new AbortController();
      if (this.reason) this.#controller.abort(this.reason);
    }
    return this.#controller.signal;
  }

  cancel(reason: Error): void {
    if (this.reason) return;
    this.reason = reason;
    this.#controller?.abort(reason);
    for (const listener of this.#listeners.splice(0)) listener(reason);
  }

  /** Calls the listener on a later cancellation, until the returned function is called. */
  onCancel(listener: (reason: Error) => void): () => void {
    this.#listeners.push(listener);
    return () => {
      const index = this.#listeners.indexOf(listener);
      if (index >= 0) this.#listeners.splice(index, 1);
    };
  }

  throwIfCancelled(): void {
    if (this.reason) throw this.reason;
  }
}
