import type { ManagedFieldsEntry } from '../api/generated/meta-v1.ts';
import type { KubeObject } from '../api/object.ts';
import type { StructShape } from '../api/shape.ts';
import { groupBy } from '../base/group-by.ts';
import { difference, type FieldSet, intersection, union, unionAll } from './field-set.ts';
import { type Managers, setOf } from './managers.ts';
import { inVersion } from './ownership.ts';
import { setOfValue } from './value-paths.ts';
import { removePaths, withDeclaredFields } from './value-set.ts';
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
  for (const [apiVersion, entries] of groupBy(others.values(), (entry) => entry.apiVersion ?? ''))
    owned.set(apiVersion, union(owned.get(apiVersion), unionAll(entries.map(setOf))));
  const convert = (object: KubeObject, apiVersion: string, preface: string): Promise<KubeObject> =>
    inVersion(object, apiVersion, writer, `failed to prune fields: ${preface}`);

  const whole = await convert(merged, home, 'failed to convert merged object to last applied version: ');
  const formerly = withDeclaredFields(setOf(previous), homeShape);
  let full = whole;
  let remainder = without(whole, formerly, homeShape);
  // Each version can put back only what is owned in its own terms.
  for (const [apiVersion, set] of owned) {
    const shape = writer.version(apiVersion)?.shape;
    if (!shape || (!set && apiVersion !== writer.apiVersion)) continue;
    const preface = (which: string): string =>
      `failed add back owned items: failed to convert ${which} object at version ${apiVersion}: `;
    full = await convert(full, apiVersion, preface('merged'));
    remainder = await convert(remainder, apiVersion, preface('pruned'));
    const kept = union(pathsIn(remainder, shape), withDeclaredFields(set, shape));
    remainder = without(full, difference(pathsIn(full, shape), kept), shape);
  }
  const dangling = 'failed add back dangling items: failed to convert pruned object to last applied version: ';
  const lost = difference(pathsIn(whole, homeShape), pathsIn(await convert(remainder, home, dangling), homeShape));
  return convert(without(whole, intersection(lost, formerly), homeShape), writer.apiVersion, '');
}
