import type { Call } from './call.js';
import type { Source } from './source.js';

/** An embedding model. It is configured and opened as a source is. */
export interface Embedder extends Source {
  embed(text: string, call: Call): Promise<Vector>;
}

/** Stands in an argument's place after `embeddedBy`. It prints as `[1, 2]`, which pgvector reads. */
export class Vector {
  constructor(readonly values: readonly number[]) {}

  toJSON(): readonly number[] {
    return this.values;
  }

  toString(): string {
    return `[${this.values.join(', ')}]`;
  }
}
