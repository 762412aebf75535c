// A write copies its object as seldom as it can. It is copied as it is decoded, and after each step that modifies it only
// what is no longer normalized is copied again. The spec of a kind that `sharesSpec` is not even read while it is a stored one.
import type { KubeObject } from '../api/object.ts';
import { HAS_EMPTIES, type Noted } from '../api/sent-empty.ts';
import type { StructShape } from '../api/shape.ts';
import { clone, deepEqual } from '../base/json.ts';
import { normalizeDraft } from '../codec/normalize.ts';
import { type BodyType, withType } from './endpoint.ts';

type WithSpec = { spec?: object };

const storedSpecs = new WeakMap<object, StructShape>();

/** Such a spec is normalized, has its defaults, and must not be modified. */
export const isStoredSpec = (spec: object | undefined): boolean => storedSpecs.has(spec as object);

export function noteStoredSpec({ sharesSpec, shape }: BodyType, stored: KubeObject): void {
  const { spec } = stored as WithSpec;
  if (sharesSpec && spec) storedSpecs.set(spec, shape);
}

/** The value's spec, if that is a stored one of this kind. */
export function storedSpecOf({ sharesSpec, shape }: BodyType, value: unknown): object | undefined {
  const spec = sharesSpec ? (value as WithSpec | null)?.spec : undefined;
  return spec && storedSpecs.get(spec) === shape ? spec : undefined;
}

/** Gives a draft a spec of its own, which may be modified, if it has a stored one. */
export function unshareSpec(draft: KubeObject & WithSpec): void {
  if (isStoredSpec(draft.spec)) draft.spec = clone(draft.spec);
}

/** Puts the stored spec in place of a draft's that is equal to it, which later steps then pass over. */
export function shareSpec(type: BodyType, draft: KubeObject & WithSpec & Noted, live: KubeObject | undefined): void {
  const stored = storedSpecOf(type, live);
  if (stored && !draft[HAS_EMPTIES] && deepEqual(draft.spec, stored)) draft.spec = stored;
}

/** A normalized copy that shares nothing with `draft` but a stored spec. */
export function copyOf(type: BodyType, draft: KubeObject, reuse = false): KubeObject {
  const keep = storedSpecOf(type, draft);
  return normalizeDraft(type.custom?.draftShape ?? type.shape, withType(draft, type), { reuse, keep });
}

/**
 * Uses up a draft that has been modified, and returns it normalized. Defaults run once more before a write is stored,
 * so unless they are known to leave alone what a hook has taken from the stored object, they need a whole copy.
 */
export function renormalized(type: BodyType, draft: KubeObject, subresource = ''): KubeObject {
  const isSafe = !type.defaults || !!type.custom || (!!type.sharesSpec && mayShareSpec(subresource));
  return copyOf(type, draft, isSafe);
}

/** The other subresources are there to change the spec. */
export const mayShareSpec = (subresource: string): boolean => subresource === '' || subresource === 'status';

/** Uses up `draft`, and returns one with the kind's defaults. `live` is what it is to replace. */
export function withDefaults(type: BodyType, draft: KubeObject, live?: KubeObject): KubeObject {
  if (!type.defaults) return draft;
  type.defaults(draft);
  shareSpec(type, draft, live);
  return renormalized(type, draft);
}
