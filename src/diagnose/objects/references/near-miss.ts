import { editDistance } from '../../../base/suggestion.ts';
import type { Inventory, Target } from '../inventory.ts';

/** Only so many names are compared, so that a fault costs no more in a large namespace. */
export const MAX_COMPARED = 200;

const wordsOf = (name: string): string[] =>
  name
    .slice(0, 253)
    .toLowerCase()
    .split(/[-_./]/);

/** Whether two names differ by a slip of the hand. `db-1` and `db-2`, or `db-ro` and `db-rw`, differ on purpose. */
export function isTypo(a: string, b: string): boolean {
  if (a === b || Math.abs(a.length - b.length) > 2) return false;
  const left = wordsOf(a);
  const right = wordsOf(b);
  if (left.join('') === right.join('')) return true;
  const x = left.filter((word) => !right.includes(word)).join('');
  const y = right.filter((word) => !left.includes(word)).join('');
  if (x.replace(/\d/g, '') === y.replace(/\d/g, '')) return false;
  const length = Math.max(x.length, y.length);
  if (length < 4) return length === 3 && [...x].sort().join() === [...y].sort().join();
  return editDistance(x, y) <= (length < 8 ? 1 : 2);
}

const extendsName = (long: string, short: string): boolean =>
  long.startsWith(`${short}-`) || long.endsWith(`-${short}`);

/** The name that was probably meant. */
export function closest(given: string, known: readonly string[]): string | undefined {
  const names = known.slice(0, MAX_COMPARED);
  return (
    names.find((name) => isTypo(given, name)) ??
    names.find((name) => extendsName(name, given) || extendsName(given, name))
  );
}

/** A sentence that offers what there is in place of what was given. */
export function offer(given: string, known: readonly string[], noun: string): string {
  const meant = closest(given, known);
  if (meant) return `Did you mean ${meant}?`;
  return known.length > 0 ? `Its ${noun} are ${known.slice(0, 8).join(', ')}.` : `It has no ${noun}.`;
}

/** A sentence on the object that a reference may have been meant for. */
export function hintFor(inventory: Inventory, target: Target): string | undefined {
  const names = inventory
    .beside(target)
    .slice(0, MAX_COMPARED)
    .map(({ object }) => object.metadata.name ?? '');
  const meant = closest(target.name ?? '', names);
  if (meant) return `Did you mean ${meant}?`;
  const elsewhere = inventory.namesakes(target)[0]?.object.metadata.namespace;
  return elsewhere && `There is one of that name in the namespace ${elsewhere}.`;
}
