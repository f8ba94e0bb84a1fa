import { useEffect, useState } from 'preact/hooks';

export interface Loaded<T> {
  readonly value?: T | undefined;
  readonly error?: string | undefined;
  readonly busy?: boolean;
}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

/** Loads afresh when an input changes. The last outcome stays until the next is in. */
export function useLoaded<T>(load: (signal: AbortSignal) => Promise<T>, inputs: unknown[]): Loaded<T> {
  const [state, setState] = useState<Loaded<T>>({ busy: true });
  useEffect(() => {
    const controller = new AbortController();
    const { signal } = controller;
    setState((last) => ({ ...last, busy: true }));
    load(signal).then(
      (value) => signal.aborted || setState({ value }),
      (error) => signal.aborted || setState({ error: messageOf(error) }),
    );
    return () => controller.abort();
  }, inputs);
  return state;
}

/** Repeats work until the returned function is called. It waits for each round, and rests in a hidden tab. */
export function poll(work: (signal: AbortSignal) => Promise<void>, milliseconds: number): () => void {
  const controller = new AbortController();
  const round = async (first = false): Promise<void> => {
    if (controller.signal.aborted) return;
    // A failed round is made up for by the next.
    if (first || !document.hidden) await work(controller.signal).catch(() => {});
    setTimeout(round, milliseconds);
  };
  void round(true);
  return () => controller.abort();
}
