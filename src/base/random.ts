import { randomInt, randomUUID } from 'node:crypto';

/** A few values for one purpose. They are predictable, so keys, tokens and certificates never come from one. */
export interface Stream {
  /** A whole number from 0 to just below `limit`, which is at most 2^32. */
  below(limit: number): number;
  uuid(): string;
}

/** Beyond this many keys a scope forgets its counts and begins another round, which bounds its memory. */
export const MAX_KEYS = 2 ** 16;

const MULTIPLIERS = [0x9e3779b1, 0x85ebca77, 0xc2b2ae3d, 0x27d4eb2f];
const SYSTEM: Stream = { below: (limit) => Math.floor(Math.random() * limit), uuid: () => randomUUID() };
const UUID = /^(.{8})(.{4}).(.{3}).(.{3})(.{12})$/;

function hash(text: string, multiplier: number): number {
  let bits = multiplier;
  for (let index = 0; index < text.length; index++) {
    bits = Math.imul(bits ^ text.charCodeAt(index), multiplier);
    bits ^= bits >>> 15;
  }
  return bits;
}

/** Four separate hashes make 128 bits of state, which take turns to be stepped and scrambled. */
function streamOf(label: string): Stream {
  const state = MULTIPLIERS.map((multiplier) => hash(label, multiplier));
  let drawn = 0;
  const next = (): number => {
    let bits = ((state[drawn++ & 3] as number) + Math.imul(drawn, 0x9e3779b9)) | 0;
    bits = Math.imul(bits ^ (bits >>> 16), 0x85ebca6b);
    bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
    return (bits ^ (bits >>> 16)) >>> 0;
  };
  const below = (limit: number): number => Math.floor((next() / 2 ** 32) * limit);
  return {
    below,
    uuid() {
      const digits = state.map(() => next().toString(16).padStart(8, '0')).join('');
      return digits.replace(UUID, `$1-$2-4$3-${'89ab'[below(4)]}$4-$5`);
    },
  };
}

/** Without a seed nothing is drawn from an epoch, so the number is only handed on. */
export const epochAfter = (seed: number | undefined, epoch = 0): number => (seed === undefined ? epoch : epoch + 1);

/** For a cluster that cannot know which epochs its objects' uids came from. */
export const arbitraryEpoch = (): number => randomInt(2 ** 32, 2 ** 47);

/**
 * A cluster's source of chance. With a seed, a stream depends only on what it is for and on how often that has been
 * asked for, so that nothing which goes on meanwhile can shift it. Without one, every value is the system's.
 */
export class Random {
  readonly seed: number | undefined;
  readonly #scopes = new Map<string, { round: number; counts: Map<number, number> }>();
  #epoch: number;

  constructor(seed?: number, epoch = 0) {
    this.seed = seed;
    this.#epoch = epoch;
  }

  /** No two epochs have the same streams. Counts are not stored, so whatever inherits objects begins a later one. */
  get epoch(): number {
    return this.#epoch;
  }

  /** Begins an epoch that is later than this one, and than `other`. */
  advancePast(other = 0): void {
    this.#epoch = epochAfter(this.seed, Math.max(this.#epoch, other));
    this.#scopes.clear();
  }

  /** A stream that no call has had before. `scope` is a purpose, such as pods' uids, and `key` is whom it is for. */
  stream(scope: string, key: string): Stream {
    if (this.seed === undefined) return SYSTEM;
    let tally = this.#scopes.get(scope);
    if (!tally || tally.counts.size === MAX_KEYS) {
      tally = { round: tally ? tally.round + 1 : 0, counts: new Map() };
      this.#scopes.set(scope, tally);
    }
    // Keys whose hashes are equal share a count, and still have streams of their own.
    const slot = hash(key, 0x165667b1);
    const count = tally.counts.get(slot) ?? 0;
    tally.counts.set(slot, count + 1);
    return streamOf(`${this.seed} ${this.#epoch} ${tally.round} ${count} ${scope}\n${key}`);
  }
}
