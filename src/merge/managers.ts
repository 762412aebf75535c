// The entries of `metadata.managedFields`.
import type { ManagedFieldsEntry } from '../api/generated/meta-v1.ts';
import { quote } from '../api/go-format.ts';
import { messageOf } from '../base/log.ts';
import { type FieldSet, readFieldSet, storedSet, unionAll } from './field-set.ts';
import { compareText } from './path-element.ts';

const MAX_UPDATERS = 10;

/** Entries by identity. */
export type Managers = Map<string, ManagedFieldsEntry>;

/** An applier is the same manager in every version, and an updater is not. Sorts as upstream's identifiers do. */
export function identityOf({ manager = '', operation, apiVersion, subresource }: ManagedFieldsEntry): string {
  return `${manager}"${operation}"${operation === 'Apply' ? '' : apiVersion}"${subresource || '\uffff'}`;
}

export const setOf = (entry: ManagedFieldsEntry | undefined): FieldSet | undefined => storedSet(entry?.fieldsV1);

/** The entry with other fields, in the form that Go would marshal. */
export function withSet(entry: ManagedFieldsEntry, set: FieldSet | undefined): ManagedFieldsEntry {
  const { manager, operation, apiVersion, time, subresource } = entry;
  const result: ManagedFieldsEntry = manager ? { manager, operation, apiVersion } : { operation, apiVersion };
  if (time) result.time = time;
  result.fieldsType = 'FieldsV1';
  result.fieldsV1 = set ?? {};
  if (subresource) result.subresource = subresource;
  return result;
}

/** Gives a manager these fields, or drops it if there are none. */
export function assign(managers: Managers, entry: ManagedFieldsEntry, set: FieldSet | undefined): void {
  if (!set) managers.delete(identityOf(entry));
  else managers.set(identityOf(entry), set === entry.fieldsV1 ? entry : withSet(entry, set));
}

export function managersOf(entries: readonly ManagedFieldsEntry[] = []): Managers {
  const managers: Managers = new Map();
  for (const entry of entries) managers.set(identityOf(entry), entry);
  return managers;
}

const compareBy = (a: ManagedFieldsEntry, b: ManagedFieldsEntry, key: Exclude<keyof typeof a, 'fieldsV1'>): number =>
  compareText(a[key] ?? '', b[key] ?? '');

export function sortedEntries(entries: Iterable<ManagedFieldsEntry>): ManagedFieldsEntry[] | undefined {
  const sorted = [...entries].sort(
    (a, b) =>
      compareBy(a, b, 'operation') ||
      compareBy(a, b, 'time') ||
      compareBy(a, b, 'manager') ||
      compareBy(a, b, 'apiVersion') ||
      compareBy(a, b, 'subresource'),
  );
  return sorted.length ? sorted : undefined;
}

/** Checks and canonicalises entries that a client wrote. Returns the reason if they cannot be used. */
export function readEntries(entries: readonly ManagedFieldsEntry[]): ManagedFieldsEntry[] | string {
  const result: ManagedFieldsEntry[] = [];
  for (const [index, entry] of entries.entries()) {
    const { operation, apiVersion, fieldsType, fieldsV1 } = entry;
    if (operation !== 'Apply' && operation !== 'Update') return 'operation must be `Apply` or `Update`';
    if (!apiVersion) return 'apiVersion must not be empty';
    if (!fieldsType) return `missing fieldsType in managed fields entry ${index}`;
    if (fieldsType !== 'FieldsV1') return `invalid fieldsType ${quote(fieldsType)} in managed fields entry ${index}`;
    try {
      result.push(withSet(entry, readFieldSet(fieldsV1)));
    } catch (error) {
      return `error decoding versioned set from managed fields entry ${index}: ${messageOf(error)}`;
    }
  }
  return result;
}

/** Folds the oldest updaters into one `ancient-changes` entry for each version, until few enough remain. */
export function capUpdaters(managers: Managers): void {
  if (managers.size <= MAX_UPDATERS) return;
  const updaters = [...managers].filter(([, entry]) => entry.operation === 'Update');
  updaters.sort((a, b) => compareBy(a[1], b[1], 'time') || compareText(a[0], b[0]));
  const oldest = new Map<string | undefined, string>();
  /** What each `ancient-changes` entry is to hold. Until the end, one of these sets stands in for all. */
  const folded = new Map<string, (FieldSet | undefined)[]>();
  let excess = updaters.length - MAX_UPDATERS;
  for (const [identity, { apiVersion, time }] of updaters) {
    if (excess <= 0) break;
    const first = oldest.get(apiVersion);
    if (first === undefined) {
      oldest.set(apiVersion, identity);
      continue;
    }
    const ancient = { manager: 'ancient-changes', operation: 'Update', apiVersion, time };
    const seed = managers.has(identityOf(ancient)) ? identityOf(ancient) : first;
    const sets = folded.get(seed) ?? [setOf(managers.get(seed))];
    sets.push(setOf(managers.get(identity)));
    managers.delete(seed);
    assign(managers, ancient, sets.findLast(Boolean));
    folded.set(identityOf(ancient), sets);
    managers.delete(identity);
    folded.delete(identity);
    excess--;
  }
  for (const [identity, sets] of folded) {
    const entry = managers.get(identity);
    if (entry) assign(managers, entry, unionAll(sets));
  }
}
