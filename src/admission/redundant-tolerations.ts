import type { Toleration } from '../api/generated/core-v1.ts';

const identityOf = ({ key, operator, value, effect, tolerationSeconds }: Toleration): string =>
  JSON.stringify([key, operator, value, effect, tolerationSeconds?.toString()]);

const secondsOf = ({ effect, tolerationSeconds }: Toleration): number | bigint =>
  effect === 'NoExecute' ? (tolerationSeconds ?? Infinity) : Infinity;

/** The taints that a toleration is for. Null stands for any key, effect or value. */
function scopeOf({ key, operator, value = '', effect }: Toleration): string {
  const anyValue = operator === 'Exists';
  return JSON.stringify([anyValue && !key ? null : (key ?? ''), effect || null, anyValue ? null : value]);
}

function scopesAround({ key = '', operator, value = '', effect }: Toleration): string[] {
  return (effect ? [effect, null] : [null]).flatMap((each) => [
    JSON.stringify([null, each, null]),
    JSON.stringify([key, each, null]),
    ...(operator === 'Equal' ? [JSON.stringify([key, each, value])] : []),
  ]);
}

/** Tolerations, indexed to tell in constant time whether another of them tolerates all that a given one does. */
class Coverage {
  readonly #seen = new Set<string>();
  /** Two for each scope, since the longest may be the very one that is asked about. */
  readonly #longest = new Map<string, Toleration[]>();

  has(toleration: Toleration): boolean {
    return this.#seen.has(identityOf(toleration));
  }

  add(toleration: Toleration): void {
    if (this.has(toleration)) return;
    this.#seen.add(identityOf(toleration));
    const scope = scopeOf(toleration);
    const rivals = [...(this.#longest.get(scope) ?? []), toleration];
    this.#longest.set(scope, rivals.sort((a, b) => (secondsOf(a) > secondsOf(b) ? -1 : 1)).slice(0, 2));
  }

  covers(narrow: Toleration): boolean {
    const isWider = (wide: Toleration): boolean =>
      secondsOf(wide) >= secondsOf(narrow) && identityOf(wide) !== identityOf(narrow);
    return scopesAround(narrow).some((scope) => this.#longest.get(scope)?.some(isWider));
  }
}

/** Drops each toleration that a different later one covers, or one that has been kept. */
export function withoutRedundant(all: readonly Toleration[]): Toleration[] {
  const later = new Coverage();
  const candidates = all.toReversed().filter((each) => {
    later.add(each);
    return !later.covers(each);
  });
  const kept = new Coverage();
  return candidates.reverse().filter((each) => {
    if (kept.has(each) || kept.covers(each)) return false;
    kept.add(each);
    return true;
  });
}
