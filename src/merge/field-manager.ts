// Who owns which field: the bookkeeping of every write, and server-side apply.
import type { ManagedFieldsEntry } from '../api/generated/meta-v1.ts';
import { type KubeObject, splitApiVersion } from '../api/object.ts';
import type { StructShape } from '../api/shape.ts';
import { badRequest, StatusError, unclassified } from '../api/status.ts';
import { deepEqual, isObject, type JsonObject } from '../base/json.ts';
import { checkConfiguration } from './check-configuration.ts';
import { refuseConflicts } from './conflicts.ts';
import { appliedClientSide, refreshLastApplied } from './last-applied.ts';
import { assign, identityOf, type Managers, managersOf, readEntries, sortedEntries } from './managers.ts';
import { mergeValues } from './merge-values.ts';
import { changesFor, checkVersions, followSchema, ownable, recordUpdate, removeOwnership } from './ownership.ts';
import { UnidentifiedItem } from './path-element.ts';
import { prune } from './prune.ts';
import { fieldsOf } from './structure.ts';
import { setOfValue } from './value-paths.ts';
import { entryFor, ownVersion, type Writer, writable } from './writer.ts';
import { zeroValue } from './zero-value.ts';

export type { Writer };

function withEntries(object: KubeObject, managedFields: ManagedFieldsEntry[] | undefined): KubeObject {
  if (object.metadata?.managedFields === managedFields) return object;
  const { managedFields: _, ...metadata } = object.metadata ?? {};
  return { ...object, metadata: managedFields ? { ...metadata, managedFields } : metadata };
}

const isMalformed = (apiVersion = ''): boolean => apiVersion.split('/').length > 2;

/** A client may rewrite the entries, or clear them with `[]` or `[{}]`, but not through a subresource. */
function startingEntries(live: KubeObject, next: KubeObject, writer: Writer): ManagedFieldsEntry[] | undefined {
  const stored = live.metadata.managedFields;
  const sent = next.metadata.managedFields;
  if (writer.subresource || !sent || deepEqual(sent, stored)) return stored;
  if (deepEqual(sent, [{}])) return undefined;
  const entries = readEntries(sent);
  if (typeof entries === 'string') return stored;
  return entries.some(({ apiVersion }) => isMalformed(apiVersion)) ? undefined : entries;
}

/** The managedFields that `next` should carry. On create, `live` is the kind's zero object. */
export async function trackUpdate(
  live: KubeObject,
  next: KubeObject,
  writer: Writer,
): Promise<ManagedFieldsEntry[] | undefined> {
  const stored = live.metadata.managedFields;
  const managers = managersOf(startingEntries(live, next, writer));
  // An object that has lost its entries is not tracked again until somebody applies to it.
  if (managers.size === 0 && live.metadata.uid) return undefined;
  const { shape } = ownVersion(writer);
  if (writer.isCustom && (checkConfiguration(next, shape, false) || checkConfiguration(live, shape, false)))
    return undefined;
  try {
    await recordUpdate(managers, live, next, writer);
  } catch (error) {
    // Bookkeeping never fails an update. As upstream does, it gives up on the object instead.
    if (error instanceof UnidentifiedItem || error instanceof StatusError) return undefined;
    throw error;
  }
  const entries = sortedEntries(managers.values());
  return deepEqual(entries, stored) ? stored : entries;
}

const text = (value: unknown): string => (typeof value === 'string' ? value : '');

function describeKind({ apiVersion, kind }: JsonObject): string {
  if (isMalformed(text(apiVersion))) return '/, Kind=';
  const { group, version } = splitApiVersion(text(apiVersion));
  return `${group}/${version}, Kind=${text(kind)}`;
}

function describeObject(object: JsonObject): string {
  const { namespace, name } = fieldsOf(object.metadata);
  return `${text(namespace)}/${text(name)}; ${describeKind(object)}`;
}

function checkBody(config: JsonObject, live: KubeObject, writer: Writer, shape: StructShape): void {
  if (config.apiVersion !== writer.apiVersion || config.kind !== live.kind)
    throw badRequest(`invalid object type: ${describeKind(config)}`);
  const { managedFields } = fieldsOf(config.metadata);
  if (Array.isArray(managedFields) && managedFields.every(isObject))
    throw badRequest('metadata.managedFields must be nil');
  const problem = checkConfiguration(config, shape);
  if (problem) throw unclassified(`failed to create typed patch object (${describeObject(config)}): ${problem}`);
}

/** Throws if the object that is applied to does not fit its own schema. */
function checkLive(live: KubeObject, shape: StructShape): void {
  const problem = checkConfiguration(live, shape, false);
  if (!problem) return;
  const subject = describeObject({ ...live });
  throw unclassified(
    live.metadata.managedFields
      ? `failed to create typed live object (${subject}): ${problem}`
      : `failed to create manager for existing fields: failed to convert new object (${subject}) to smd typed: ${problem}`,
  );
}

/** What an untracked object already has belongs to `before-first-apply`. */
async function managersBeforeApply(live: KubeObject, writer: Writer, shape: StructShape): Promise<Managers> {
  const managers = managersOf(live.metadata.managedFields);
  if (managers.size > 0) {
    if (writer.isCustom) await checkVersions(managers, live, writer);
    followSchema(managers, writer);
  } else if (live.metadata.uid) {
    const blank = { metadata: {}, ...zeroValue(shape), apiVersion: live.apiVersion, kind: live.kind };
    await recordUpdate(managers, blank, live, { ...writer, manager: 'before-first-apply' });
  }
  return managers;
}

/** Server-side apply. The result has its managedFields, and is neither normalized nor defaulted. */
export function applyConfiguration(
  live: KubeObject,
  config: JsonObject,
  writer: Writer,
  force: boolean,
): Promise<KubeObject> {
  return applyTo(live, config, writer, force).catch((error) => {
    if (error instanceof UnidentifiedItem) checkLive(live, ownVersion(writer).shape);
    throw error;
  });
}

async function applyTo(live: KubeObject, config: JsonObject, writer: Writer, force: boolean): Promise<KubeObject> {
  const version = ownVersion(writer);
  const { shape } = version;
  const isKubectl = writer.manager === 'kubectl';
  // An object that was seen not to fit has lost its managers. A custom resource's schema can also change under it.
  if (!live.metadata.managedFields && live.metadata.uid) checkLive(live, shape);
  checkBody(config, live, writer, shape);
  if (writer.isCustom) checkLive(live, shape);
  const managers = await managersBeforeApply(live, writer, shape);
  const entry = entryFor(writer, 'Apply');
  const previous = managers.get(identityOf(entry));
  managers.delete(identityOf(entry));

  const applied = writable(setOfValue(config, shape), version);
  const merged = await prune(mergeValues(live, config, shape) as KubeObject, previous, applied, managers, writer);
  const changes = await changesFor(managers, live, merged, writer);
  if (!force)
    refuseConflicts(managers, changes, isKubectl ? appliedClientSide(live, writer.apiVersion, shape) : undefined);
  removeOwnership(managers, changes);

  // The time is that of the applier's last change to the object, not to its claims.
  if (deepEqual(live, merged)) entry.time = previous?.time;
  assign(managers, entry, ownable(applied));
  const result = withEntries(merged, sortedEntries(managers.values()));
  return isKubectl ? refreshLastApplied(result, config) : result;
}

/** Returns `old` if the two differ only in the times of their managedFields, so that nothing is written. */
export function ignoreTimestampOnlyChanges(next: KubeObject, old: KubeObject): KubeObject {
  for (const key in next)
    if (key !== 'metadata' && !deepEqual(next[key as keyof KubeObject], old[key as keyof KubeObject])) return next;
  const entries = next.metadata.managedFields ?? [];
  const oldEntries = old.metadata.managedFields ?? [];
  const sameClaims =
    entries.length === oldEntries.length &&
    entries.every((entry, index) => deepEqual({ ...entry, time: oldEntries[index]?.time }, oldEntries[index]));
  return sameClaims && deepEqual(withEntries(next, old.metadata.managedFields), old) ? old : next;
}

/** Why the entries cannot be decoded, or nothing if they can. */
export function managedFieldsProblem(entries: ManagedFieldsEntry[] | undefined): string | undefined {
  const result = readEntries(entries ?? []);
  return typeof result === 'string' ? result : undefined;
}
