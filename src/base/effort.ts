// Work whose amount users choose reports itself here first, so that it can be abandoned before it holds up the thread.
// The count is shared by the whole thread, which is safe since it only spans synchronous calls.

let left = Infinity;

class TooHeavy extends Error {}

/** A unit is about one step of a CEL expression. Callers must let what this throws pass, and must not cache it. */
export function exert(units: number): void {
  left -= units;
  if (left < 0) throw new TooHeavy();
}

/** Runs `work`, which must have no side effects. There is no result if it needs more than `allowance`. */
export function within<T>(allowance: number, work: () => T): { spent: number; result?: { value: T } } {
  left = allowance;
  try {
    const value = work();
    return { spent: allowance - left, result: { value } };
  } catch (error) {
    if (error instanceof TooHeavy) return { spent: allowance };
    throw error;
  } finally {
    left = Infinity;
  }
}
