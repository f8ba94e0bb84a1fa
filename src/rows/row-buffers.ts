// The buffers that results are written in, which serve one result after another.

const MAX_KEPT_BYTES = 1024 * 1024;
const MAX_KEPT = 16;

const kept: Buffer[] = [];
/** Allocating megabytes brings on a full garbage collection, so the last large buffer serves until the next one. */
let large: WeakRef<Buffer> | undefined;

export function takeBuffer(leastBytes: number): Buffer {
  const spare = leastBytes > MAX_KEPT_BYTES ? large?.deref() : kept.at(-1);
  if (!spare || spare.length < leastBytes) return Buffer.allocUnsafeSlow(leastBytes);
  if (leastBytes > MAX_KEPT_BYTES) large = undefined;
  else kept.pop();
  return spare;
}

export function returnBuffer(buffer: Buffer): void {
  if (buffer.length > MAX_KEPT_BYTES) large = new WeakRef(buffer);
  else if (kept.length < MAX_KEPT) kept.push(buffer);
}
