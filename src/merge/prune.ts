import type { ManagedFieldsEntry } from '../api/generated/meta-v1.ts';
import type { KubeObject } from '../api/object.ts';
import type { StructShape } from '../api/shape.ts';
import { difference, type FieldSet, intersection, union } from './field-set.ts';
import { type Managers, setOf } from './managers.ts';
import { removePaths, setOfValue, withDeclaredFields } from './value-set.ts';
import type { Writer } from './writer.ts';

const pathsIn = (object: KubeObject, shape: StructShape): FieldSet | undefined =>
  withDeclaredFields(setOfValue(object, shape), shape);

const without = (object: KubeObject, set: FieldSet | undefined, shape: StructShape): KubeObject =>
  removePaths(object, set, shape) as KubeObject;

/**
 * Removes what the applier's `previous` entry had and nobody owns now, along with everything below it. `applied` is
 * what it claims this time, and `others` is everyone else.
 */
export async function prune(
  merged: KubeObject,
  previous: ManagedFieldsEntry | undefined,
  applied: FieldSet | undefined,
  others: Managers,
  writer: Writer,
): Promise<KubeObject> {
  const home = previous?.apiVersion ?? '';
  const homeShape = previous && writer.version(home)?.shape;
  if (!homeShape || (home === writer.apiVersion && !difference(setOf(previous), applied))) return merged;

  const owned = new Map<string, FieldSet | undefined>([[home, undefined]]).set(writer.apiVersion, applied);
  for (const entry of others.values())
    owned.set(entry.apiVersion ?? '', union(owned.get(entry.apiVersion ?? ''), setOf(entry)));
  const inVersion = (object: KubeObject, apiVersion: string): KubeObject | Promise<KubeObject> =>
    object.apiVersion === apiVersion ? object : writer.convert(object, apiVersion);

  const whole = await inVersion(merged, home);
  const formerly = withDeclaredFields(setOf(previous), homeShape);
  let remainder = without(whole, formerly, homeShape);
  // Each version can put back only what is owned in its own terms.
  for (const [apiVersion, set] of owned) {
    const shape = writer.version(apiVersion)?.shape;
    if (!shape || !set) continue;
    const full = await inVersion(merged, apiVersion);
    const kept = union(pathsIn(await inVersion(remainder, apiVersion), shape), withDeclaredFields(set, shape));
    remainder = without(full, difference(pathsIn(full, shape), kept), shape);
  }
  const lost = difference(pathsIn(whole, homeShape), pathsIn(await inVersion(remainder, home), homeShape));
  return inVersion(without(whole, intersection(lost, formerly), homeShape), writer.apiVersion);
}
