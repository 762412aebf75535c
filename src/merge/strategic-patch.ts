import { quote } from '../api/go-format.ts';
import type { Shape, StructShape } from '../api/shape.ts';
import { badRequest, type StatusError, tooLarge, unclassified } from '../api/status.ts';
import { exert, within } from '../base/effort.ts';
import { isObject, type JsonObject, own, setOwn } from '../base/json.ts';
import { goType, goValue } from './go-value.ts';
import { withoutNulls } from './merge-patch.ts';
import { rejectedPatch } from './patch-errors.ts';
import { arrange, checkOrder, directiveOf, identify, positions, wrongType } from './strategic-order.ts';

const SET_ORDER = '$setElementOrder';
const DELETE_FROM = '$deleteFromPrimitiveList';
/** An item is merged anew each time that a patch names it, so repeats cost the square of their number. */
const MAX_REMERGED_VALUES = 300_000;
const OPAQUE_STRUCTS: Record<string, string> = { raw: 'RawExtension', fieldsV1: 'FieldsV1', json: 'JSON' };

/** How one field is patched. `shape` is that of its items, if it is a list. */
interface Rule {
  shape: Shape;
  merges?: boolean;
  replaces?: boolean;
  mergeKey?: string;
}

function ruleFor(parent: Shape, name: string): Rule {
  const field = parent.type === 'struct' ? parent.byName.get(name) : undefined;
  const shape = parent.type === 'map' ? parent.values : field?.shape;
  if (!shape) {
    const struct = parent.type === 'struct' ? parent.id.split('.').at(-1) : OPAQUE_STRUCTS[parent.type];
    throw unclassified(`unable to find api field in struct ${struct} for the json field ${quote(name)}`);
  }
  const { patchStrategy = '', patchMergeKey: mergeKey } = field?.facts ?? {};
  const merges = patchStrategy.includes('merge');
  const replaces = patchStrategy === 'replace';
  return { shape: shape.type === 'list' ? shape.items : shape, merges, replaces, mergeKey };
}

function unknownDirective(patch: unknown): StatusError {
  const directive = directiveOf(patch);
  const shown = typeof directive === 'string' ? directive : `${goType(directive)}=${goValue(directive)}`;
  const name = typeof directive === 'string' ? shown : `%!s(${directive === null ? '<nil>' : shown})`;
  return unclassified(`unknown patch type: ${name} in map: ${goValue(patch)}`);
}

/** Where there is nothing to merge into, whatever carries a `$patch` is left out. */
function withoutDirectives(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withoutDirectives).filter((item) => item !== undefined);
  if (!isObject(value)) return value;
  if (value.$patch !== undefined) return undefined;
  const result: JsonObject = {};
  for (const key in value) put(result, key, withoutDirectives(value[key]));
  return result;
}

function put(object: JsonObject, key: string, value: unknown): void {
  if (value === undefined) delete object[key];
  else setOwn<unknown>(object, key, value);
}

/** The field that a key such as `$setElementOrder/ports` is about. */
function targetOf(key: string, directive: string, what: string): string {
  if (key.startsWith(`${directive}/`)) return key.slice(directive.length + 1);
  throw badRequest(`invalid patch format of ${what}`);
}

/** Returns whether the items are objects. */
function checkItemTypes(stored: unknown[], patch: unknown[]): boolean {
  const items = [...stored, ...patch];
  if (items.length === 0) throw unclassified('no elements in any of the given slices');
  if (Array.isArray(items[0])) throw rejectedPatch();
  const type = goType(items[0]);
  if (items.some((item) => goType(item) !== type))
    throw unclassified(`list element types are not identical: ${goValue([stored, patch])}`);
  return isObject(items[0]);
}

function countValues(value: unknown): number {
  if (typeof value !== 'object' || value === null) return 1;
  return Object.values(value).reduce((count: number, inner) => count + countValues(inner), 1);
}

/** `items` is the outcome, and `unordered` has the stored items that survived followed by the new ones. */
function mergeList(stored: unknown[], patch: unknown[], rule: Rule): { items: unknown[]; unordered: unknown[] } {
  if (!rule.merges || stored.length + patch.length === 0) return { items: patch, unordered: stored };
  const { mergeKey, shape } = rule;
  if (!checkItemTypes(stored, patch))
    return { items: arrange([...new Set([...stored, ...patch])], patch, stored, mergeKey), unordered: stored };
  if (!mergeKey) throw unclassified(`cannot merge lists without merge key for ${shape.type}`);

  const deleted = new Set<unknown>();
  for (const item of patch) {
    const directive = directiveOf(item);
    if (directive === 'delete') deleted.add(identify(item, mergeKey));
    else if (directive === 'merge') throw unclassified('merging lists cannot yet be specified in the patch');
    else if (directive !== undefined && directive !== 'replace') throw unknownDirective(item);
  }
  const changes = patch.filter((item) => directiveOf(item) === undefined);
  const kept = deleted.size ? stored.filter((item) => !deleted.has(identify(item, mergeKey))) : stored;
  if (patch.some((item) => directiveOf(item) === 'replace'))
    return { items: arrange(changes, [], changes, mergeKey), unordered: kept };

  const unordered = [...kept];
  const places = positions(kept, mergeKey);
  const named = new Set<unknown>();
  for (const change of changes) {
    const identity = identify(change, mergeKey);
    const place = places.get(identity);
    if (place !== undefined && named.has(identity)) exert(countValues(unordered[place]));
    named.add(identity);
    if (place === undefined) places.set(identity, unordered.push(change) - 1);
    else unordered[place] = mergeObject(unordered[place] as JsonObject, change as JsonObject, shape);
  }
  return { items: arrange(unordered, changes, kept, mergeKey), unordered };
}

function asList(value: unknown): unknown[] {
  if (value === undefined || Array.isArray(value)) return value ?? [];
  throw wrongType([], value);
}

function mergeInOrder(stored: unknown, patch: unknown, order: unknown[], rule: Rule): unknown[] | undefined {
  const storedItems = asList(stored);
  const patchItems = asList(patch);
  checkOrder(patchItems, order, rule.mergeKey);
  if (stored === undefined && patch === undefined) return undefined;
  const { items, unordered } =
    stored && patch
      ? mergeList(storedItems, patchItems, rule)
      : { items: asList(stored ?? withoutDirectives(patch)), unordered: storedItems };
  checkItemTypes(storedItems, patchItems);
  // Upstream ranks as many new items as the patch deleted as if they had been stored last.
  return arrange(items, order, unordered.slice(0, storedItems.length), rule.mergeKey);
}

function retainKeys(stored: JsonObject, patch: JsonObject): JsonObject {
  const retained = new Set(Array.isArray(patch.$retainKeys) ? patch.$retainKeys : []);
  const isExempt = (key: string): boolean =>
    patch[key] === null || key === '$retainKeys' || key.startsWith(SET_ORDER) || key.startsWith(DELETE_FROM);
  if (!Array.isArray(patch.$retainKeys) || !Object.keys(patch).every((key) => retained.has(key) || isExempt(key)))
    throw badRequest('invalid patch format of retainKeys');
  return Object.fromEntries(Object.entries(stored).filter(([key]) => retained.has(key)));
}

function mergeField(stored: unknown, patch: unknown, parent: Shape, name: string): unknown {
  if (patch === null) return undefined;
  if (Array.isArray(stored) && Array.isArray(patch)) return mergeList(stored, patch, ruleFor(parent, name)).items;
  if (!isObject(stored) || !isObject(patch)) return withoutDirectives(withoutNulls(patch));
  const { replaces, shape } = ruleFor(parent, name);
  return replaces ? patch : mergeObject(stored, patch, shape);
}

/** On anything but a list of scalars, the directive acts as an ordinary patch of an existing field. */
function deleteFromList(stored: unknown, unwanted: unknown, parent: Shape, name: string): unknown {
  if (unwanted !== null && goType(stored) !== goType(unwanted)) return stored;
  if (!Array.isArray(stored) || !Array.isArray(unwanted)) return mergeField(stored, unwanted, parent, name);
  if (stored.length + unwanted.length > 0 && checkItemTypes(stored, unwanted))
    return mergeList(stored, unwanted, { ...ruleFor(parent, name), merges: true }).items;
  const doomed = new Set(unwanted);
  return stored.filter((item) => !doomed.has(item));
}

function mergeObject(stored: JsonObject, patch: JsonObject, shape: Shape): JsonObject {
  if (patch.$patch !== undefined) {
    const { $patch: directive, ...replacement } = patch;
    if (directive !== 'replace' && directive !== 'delete') throw unknownDirective(patch);
    return directive === 'replace' ? replacement : {};
  }
  const result = patch.$retainKeys === undefined ? { ...stored } : retainKeys(stored, patch);
  const keys = Object.keys(patch);
  for (const key of keys) {
    if (!key.startsWith(SET_ORDER)) continue;
    const order = asList(patch[key]);
    const name = targetOf(key, SET_ORDER, 'setElementOrder list');
    put(result, name, mergeInOrder(own(result, name), own(patch, name), order, ruleFor(shape, name)));
  }
  for (const key of keys) {
    const isDirective = key === '$retainKeys' || key.startsWith(SET_ORDER) || key.startsWith(DELETE_FROM);
    if (!isDirective && patch[`${SET_ORDER}/${key}`] === undefined)
      put(result, key, mergeField(own(result, key), patch[key], shape, key));
  }
  for (const key of keys) {
    if (!key.startsWith(DELETE_FROM)) continue;
    const name = targetOf(key, DELETE_FROM, 'primitive list');
    put(result, name, deleteFromList(own(result, name), patch[key], shape, name));
  }
  return result;
}

export function applyStrategicPatch(object: JsonObject, patch: JsonObject, shape: StructShape): JsonObject {
  const { result } = within(MAX_REMERGED_VALUES, () => mergeObject(object, patch, shape));
  if (!result) throw tooLarge('the strategic merge patch names the same list items too many times: name each once');
  return result.value;
}
