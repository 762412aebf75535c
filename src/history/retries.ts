const MAX_KEPT = 200;
const MAX_MESSAGE = 1000;

export interface Retry {
  controller: string;
  /** The latest that failed in this way. */
  key: string;
  message: string;
  count: number;
  time: number;
}

/** The errors after which built-in controllers have tried again. Those that differ only in a generated name are one. */
export class Retries {
  readonly #byCause = new Map<string, Retry>();

  note(controller: string, key: string, text: string, time: number): void {
    const message = Buffer.from(text.slice(0, MAX_MESSAGE)).toString();
    const cause = `${controller} ${withoutGeneratedNames(message)}`;
    const count = (this.#byCause.get(cause)?.count ?? 0) + 1;
    this.#byCause.delete(cause);
    this.#byCause.set(cause, { controller, key, message, count, time });
    if (this.#byCause.size > MAX_KEPT) this.#byCause.delete(this.#byCause.keys().next().value ?? '');
  }

  clear(): void {
    this.#byCause.clear();
  }

  /** The latest last. */
  all(): Retry[] {
    return [...this.#byCause.values()];
  }
}

/** Each try of a controller has another generated name. */
export const withoutGeneratedNames = (text: string): string =>
  text.replace(/-[bcdfghj-np-tv-xz24-9]{5}(?=["\s,])/g, '-');
