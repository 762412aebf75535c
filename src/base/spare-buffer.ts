// Megabytes of new memory cost more in page faults and collections than the copy that fills them, so the memory of one
// large answer is used for the next. It is held weakly, and goes once lists stop coming.

const SMALLEST_BYTES = 256 * 1024;

const lent = new WeakSet<ArrayBufferLike>();
let spare: WeakRef<ArrayBufferLike>[] = [];

/** Like `Buffer.allocUnsafe`. */
export function borrowBuffer(size: number): Buffer {
  if (size < SMALLEST_BYTES) return Buffer.allocUnsafe(size);
  let memory = spare.pop()?.deref();
  if (!memory || memory.byteLength < size) memory = Buffer.allocUnsafeSlow(size).buffer;
  lent.add(memory);
  return Buffer.from(memory, 0, size);
}

/** What to call once nothing will read `bytes` again, or undefined if they were not borrowed. */
export function returnerOf({ buffer: memory, length }: Buffer): (() => void) | undefined {
  if (length < SMALLEST_BYTES || !lent.delete(memory)) return undefined;
  return () => {
    spare = [...spare.slice(-3), new WeakRef(memory)];
  };
}
