import type { Call } from '../core/call.js';
import { Cancellation } from '../core/cancellation.js';
import { AgentError } from '../core/errors.js';

/** Fires with the call's cancellation, or earlier at a limit of its own. */
export class TimeLimit extends Cancellation {
  expired = false;
  readonly #timer: NodeJS.Timeout;
  readonly #stopListening: () => void;

  constructor({ cancellation }: Call, seconds: number, what: string) {
    super();
    cancellation.throwIfCancelled();
    this.#stopListening = cancellation.onCancel((reason) => this.cancel(reason));
    this.#timer = setTimeout(() => {
      this.expired = this.reason === undefined;
      this.cancel(new AgentError(`${what} was stopped at its timeout of ${seconds}s.`, { code: 'timeout' }));
    }, seconds * 1000);
  }

  [Symbol.dispose](): void {
    clearTimeout(this.#timer);
    this.#stopListening();
  }
}
