/** Input that cannot be read. The message is the one that upstream's decoder gives, where clients can see it. */
export class DecodeError extends Error {
  override readonly name = 'DecodeError';
  /** Counted from 1, where the format has lines. */
  readonly line: number | undefined;

  constructor(message: string, line?: number) {
    super(message);
    this.line = line;
  }
}

/** How deep objects and lists may nest. Upstream allows 10,000, which is more than the JavaScript stack does. */
export const MAX_DEPTH = 1000;
