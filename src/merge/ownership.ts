// How a change moves fields between managers.
import type { ManagedFieldsEntry } from '../api/generated/meta-v1.ts';
import type { KubeObject } from '../api/object.ts';
import type { StructShape } from '../api/shape.ts';
import { StatusError, unclassified } from '../api/status.ts';
import { lazy } from '../base/lazy.ts';
import { withAtomicEmpties } from './atomic-empties.ts';
import { checkConfiguration } from './check-configuration.ts';
import { type Comparison, compareValues } from './compare-values.ts';
import { difference, type FieldSet, setOfPaths, union } from './field-set.ts';
import { assign, capUpdaters, identityOf, type Managers, setOf } from './managers.ts';
import { fitToShape } from './value-set.ts';
import { entryFor, ownVersion, type Version, type Writer, writable } from './writer.ts';

const SYSTEM_METADATA = 'name namespace creationTimestamp selfLink uid generation managedFields resourceVersion';

const unowned = lazy(() =>
  setOfPaths([['apiVersion'], ['kind'], ['metadata'], ...SYSTEM_METADATA.split(' ').map((name) => ['metadata', name])]),
);

/** Leaves out the fields that identify an object, which nobody owns. */
export const ownable = (set: FieldSet | undefined): FieldSet | undefined => difference(set, unowned());

/**
 * The object in another version. Throws if it cannot be converted, or is a custom resource that does not fit that
 * version's schema, with a message that begins with `preface`.
 */
export async function inVersion(
  object: KubeObject,
  apiVersion: string,
  writer: Writer,
  preface = '',
): Promise<KubeObject> {
  if (object.apiVersion === apiVersion) return object;
  const converted = await writer.convert(object, apiVersion).catch((error) => {
    throw error instanceof StatusError ? unclassified(preface + error.message) : error;
  });
  const shape = writer.isCustom && writer.version(apiVersion)?.shape;
  const problem = shape && checkConfiguration(converted, shape);
  if (problem) throw unclassified(preface + problem);
  return converted;
}

/** Throws unless a custom resource can be had in the version of each of its managers. */
export async function checkVersions(managers: Managers, live: KubeObject, writer: Writer): Promise<void> {
  for (const apiVersion of new Set(Array.from(managers.values(), (entry) => entry.apiVersion ?? '')))
    await inVersion(live, apiVersion, writer);
}

/** A stored set outlives many writes, and need be checked against each schema only once. */
const fitted = new WeakMap<FieldSet, StructShape>();

/** Forgets managers whose version is gone, and brings the rest into line with today's schema. */
export function followSchema(managers: Managers, writer: Writer): void {
  for (const entry of managers.values()) {
    const set = setOf(entry);
    const shape = writer.version(entry.apiVersion ?? '')?.shape;
    if (set && shape && fitted.get(set) === shape) continue;
    const fitting = set && shape && fitToShape(set, shape);
    if (fitting && shape) fitted.set(fitting, shape);
    assign(managers, entry, fitting);
  }
}

function compareIn(version: Version, before: KubeObject, after: KubeObject): Comparison {
  const { changed, removed } = compareValues(before, withAtomicEmpties(after, version.shape), version.shape) ?? {};
  return { changed: writable(changed, version), removed: writable(removed, version) };
}

/** One change as each version sees it. */
export type Changes = ReadonlyMap<string | undefined, Comparison>;

export async function changesFor(
  managers: Managers,
  before: KubeObject,
  after: KubeObject,
  writer: Writer,
): Promise<Changes> {
  const changes = new Map([[writer.apiVersion, compareIn(ownVersion(writer), before, after)]]);
  for (const { apiVersion = '' } of managers.values()) {
    const version = changes.has(apiVersion) ? undefined : writer.version(apiVersion);
    if (!version) continue;
    const old = await inVersion(before, apiVersion, writer, 'failed to convert old object: ');
    const current = await inVersion(after, apiVersion, writer, 'failed to convert new object: ');
    changes.set(apiVersion, compareIn(version, old, current));
  }
  return changes;
}

/** Takes whatever was changed or removed away from those who owned it. */
export function removeOwnership(managers: Managers, changes: Changes): void {
  for (const entry of managers.values()) {
    const { changed, removed } = changes.get(entry.apiVersion) ?? {};
    assign(managers, entry, difference(difference(setOf(entry), changed), removed));
  }
}

/** Makes the writer the only owner of what it changed. */
export async function recordUpdate(
  managers: Managers,
  before: KubeObject,
  after: KubeObject,
  writer: Writer,
): Promise<void> {
  if (writer.isCustom) await checkVersions(managers, before, writer);
  followSchema(managers, writer);
  const changes = await changesFor(managers, before, after, writer);
  const { changed, removed } = changes.get(writer.apiVersion) ?? {};
  const gained = ownable(changed);
  const entry: ManagedFieldsEntry = entryFor(writer, 'Update');
  const earlier = gained && setOf(managers.get(identityOf(entry)));
  if (earlier) managers.delete(identityOf(entry));
  removeOwnership(managers, changes);
  // The writer is not first parted from what it gains, so a set that has all of that already stays the same object.
  const set = gained && union(earlier && difference(earlier, union(removed, difference(changed, gained))), gained);
  if (set) {
    assign(managers, entry, set);
    fitted.set(set, ownVersion(writer).shape);
  }
  capUpdaters(managers);
}
