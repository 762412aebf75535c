import { addQuantities } from '../../api/quantity.ts';
import { own, setOwn } from '../../base/json.ts';

/** Quantities by the names that a quota limits. */
export type Usage = Record<string, string>;

export function addUsage(total: Usage, more: Readonly<Usage> = {}): Usage {
  for (const [name, amount] of Object.entries(more)) setOwn(total, name, addQuantities(own(total, name), amount));
  return total;
}

export function only(usage: Readonly<Usage>, names: readonly string[]): Usage {
  const wanted = new Set(names);
  return Object.fromEntries(Object.entries(usage).filter(([name]) => wanted.has(name)));
}
