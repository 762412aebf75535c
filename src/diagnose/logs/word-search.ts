/** No word may be shorter. */
export const SHORTEST_WORD = 10;
const GRAM = 4;
const LAST_GRAM = SHORTEST_WORD - GRAM;

const hashAt = (text: string, at: number): number =>
  (text.charCodeAt(at) * 29_791 +
    text.charCodeAt(at + 1) * 961 +
    text.charCodeAt(at + 2) * 31 +
    text.charCodeAt(at + 3)) &
  0xffff;

/**
 * Finds any of hundreds of words, by Wu and Manber's method: a few letters say how far ahead the next word can begin
 * at the earliest. A regular expression would try every word at every letter.
 */
export class WordSearch {
  readonly #skips = new Uint8Array(0x10000).fill(LAST_GRAM + 1);
  readonly #byLastGram = new Map<number, string[]>();

  constructor(words: Iterable<string>) {
    for (const word of new Set(words)) {
      if (word.length < SHORTEST_WORD) throw new RangeError(`"${word}" is too short to search for`);
      for (let at = 0; at <= LAST_GRAM; at++) {
        const hash = hashAt(word, at);
        this.#skips[hash] = Math.min(this.#skips[hash] ?? 0, LAST_GRAM - at);
      }
      const last = hashAt(word, LAST_GRAM);
      this.#byLastGram.set(last, [...(this.#byLastGram.get(last) ?? []), word]);
    }
  }

  /** Where the next word begins, or Infinity. */
  next(text: string, from: number): number {
    const skips = this.#skips;
    for (let at = from, end = text.length - SHORTEST_WORD; at <= end; ) {
      const skip = skips[hashAt(text, at + LAST_GRAM)] as number;
      if (skip === 0 && this.#wordsAt(text, at).length > 0) return at;
      at += skip || 1;
    }
    return Infinity;
  }

  all(text: string): string[] {
    const found: string[] = [];
    for (let at = this.next(text, 0); at < Infinity; at = this.next(text, at + 1))
      found.push(...this.#wordsAt(text, at));
    return found;
  }

  #wordsAt(text: string, at: number): string[] {
    return this.#byLastGram.get(hashAt(text, at + LAST_GRAM))?.filter((word) => text.startsWith(word, at)) ?? [];
  }
}
