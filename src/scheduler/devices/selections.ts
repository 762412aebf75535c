// Which devices meet which selectors. CEL can take long, so it is run ahead of the decision that needs it.
import type { SelectDevices, Verdict } from '../../api/device-selection.ts';
import type { ResourceClaim, ResourceSlice } from '../../api/generated/resource-v1.ts';
import { perObject } from '../../base/lazy.ts';
import { messageOf } from '../../base/log.ts';
import { RecentMap } from '../../base/recent-map.ts';

const MAX_SELECTIONS = 128;

/** The verdicts of one list of selectors, each kept for as long as its slice is unchanged. */
export class Selection {
  /** While it is being evaluated: the keys of the pods that wait for it. */
  waiting: Set<string> | undefined;
  readonly #expressions: readonly string[];
  readonly #verdicts = new WeakMap<ResourceSlice, Verdict[]>();

  constructor(expressions: readonly string[]) {
    this.#expressions = expressions;
  }

  verdictOf(slice: ResourceSlice, index: number): Verdict {
    return this.#expressions.length === 0 || (this.#verdicts.get(slice)?.[index] ?? false);
  }

  unknownAmong(slices: readonly ResourceSlice[]): ResourceSlice[] {
    return this.#expressions.length === 0 ? [] : slices.filter((slice) => !this.#verdicts.has(slice));
  }

  /** If it runs out of time or memory, that is the verdict on every device. */
  async evaluate(slices: readonly ResourceSlice[], select: SelectDevices): Promise<void> {
    const asked = slices.map(({ spec }) => ({ driver: spec.driver, devices: spec.devices ?? [] }));
    const verdicts = await select({ expressions: this.#expressions, slices: asked }).catch((error) => {
      const failure = { index: this.#expressions.length - 1, error: messageOf(error) };
      return asked.map(({ devices }) => devices.map(() => failure));
    });
    for (const [index, slice] of slices.entries()) this.#verdicts.set(slice, verdicts[index] ?? []);
  }
}

export type SelectionOf = (claim: ResourceClaim, expressions: readonly string[]) => Selection;

/** Claims with the same selectors share a Selection. A claim holds on to its own, however many others come. */
export function sharedSelections(): SelectionOf {
  const recent = new RecentMap<Selection>(MAX_SELECTIONS);
  const heldBy = perObject((_: ResourceClaim) => new Map<string, Selection>());
  return (claim, expressions) => {
    const key = JSON.stringify(expressions);
    const selection = heldBy(claim).get(key) ?? recent.ensure(key, () => new Selection(expressions));
    heldBy(claim).set(key, selection);
    return selection;
  };
}
