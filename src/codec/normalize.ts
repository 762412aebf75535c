import { HAS_EMPTIES, type Noted, NULL_BYTES, SENT_EMPTY } from '../api/sent-empty.ts';
import type { Field, ListShape, MapShape, Shape, StructShape } from '../api/shape.ts';
import { unionOf } from '../api/unions.ts';
import { type JsonObject, mapShared, setOwn, sortedKeys } from '../base/json.ts';
import { lazy, perObject } from '../base/lazy.ts';
import { perKeys } from '../base/per-keys.ts';
import { DecodeError } from './decode-error.ts';
import { isPlainObject } from './json-parser.ts';
import { type Pruning, prune } from './prune.ts';
import { Mismatch, SCALARS } from './scalars.ts';

/** Takes anything, null and undefined included, and returns a value in canonical form. */
type Reader = (value: unknown) => unknown;

const NOTHING: JsonObject = Object.freeze({});
const NOTHING_KEPT = {};

/** Raised whenever a struct drops a key, so that the search for its path is only made when there is one. */
let droppedKeys = 0;
let notingEmpties = false;
let notedEmpties = false;
let reusing = false;
let kept: unknown = NOTHING_KEPT;

function goName(shape: Shape): string {
  if (shape.type === 'struct') return shape.id.slice(shape.id.indexOf('.') + 1);
  if (shape.type === 'list') return `[]${goName(shape.items)}`;
  return shape.type === 'map' ? `map[string]${goName(shape.values)}` : SCALARS[shape.type].goName;
}

function listReader(shape: ListShape): Reader {
  const item = readerOf(shape.items);
  return (value) => {
    if (value == null) return null;
    if (!Array.isArray(value)) throw new Mismatch(value, goName(shape));
    if (!value.length) return null;
    return reusing ? mapShared(value, item) : value.map(item);
  };
}

function mapReader(shape: MapShape): Reader {
  const entry = readerOf(shape.values);
  // Storage turns absent bytes into empty ones.
  const absent = shape.values.type === 'bytes' ? '' : null;
  // Nearly every map is of text, and one of anything else is simply copied.
  const isCanonicalText = (map: JsonObject, keys: string[]): boolean => {
    let index = 0;
    for (const key in map) {
      const text = map[key];
      if (key !== keys[index++] || typeof text !== 'string' || entry(text) !== text) return false;
    }
    return index > 0;
  };
  return (value) => {
    if (value == null) return null;
    if (!isPlainObject(value)) throw new Mismatch(value, goName(shape));
    const keys = sortedKeys(value);
    if (reusing && isCanonicalText(value, keys)) return value;
    let map: JsonObject | null = null;
    for (const key of keys) {
      if (value[key] === undefined) continue;
      map ??= {};
      setOwn(map, key, entry(value[key]) ?? (Array.isArray(value[key]) && shape.values.type === 'list' ? [] : absent));
    }
    return map;
  };
}

interface Slot {
  name: string;
  read: Reader;
  /** What an absent field becomes: left out, null, or whatever `read` makes of nothing. */
  absent: 'omit' | 'null' | 'zero';
  omitFalsy: boolean;
  isText: boolean;
  isBytesMap: boolean;
  field: Field;
}

function slotOf(field: Field): Slot {
  const { name, shape, pointer, omitEmpty, omitZero } = field;
  const omittable =
    shape.type === 'list' || shape.type === 'map' || (shape.type !== 'struct' && SCALARS[shape.type].omittable);
  const omitFalsy = !pointer && (omitZero || (omitEmpty && Boolean(omittable)));
  const absent = omitFalsy || (pointer && omitEmpty) ? 'omit' : pointer ? 'null' : 'zero';
  return {
    name,
    read: readerOf(shape),
    absent,
    omitFalsy,
    isText: shape.type === 'string',
    isBytesMap: shape.type === 'map' && shape.values.type === 'bytes',
    field,
  };
}

function locate(error: unknown, shape: StructShape, { name, facts, shape: type }: Field): unknown {
  if (!(error instanceof Mismatch)) return error;
  if (!error.struct) {
    error.struct = shape.id.slice(shape.id.lastIndexOf('.') + 1);
    if (facts.goType && error.expected === goName(type)) error.expected = facts.goType;
    else if (facts.goType?.startsWith('[]') && error.expected === 'string') error.expected = facts.goType.slice(2);
  }
  error.path.unshift(name);
  return error;
}

function note(output: Noted, name: string, sent: unknown): void {
  output[SENT_EMPTY] = { ...output[SENT_EMPTY], [name]: sent };
  notedEmpties = true;
}

/** Whether Go would write a field that has this value. */
const isWritten = (slot: Slot, result: unknown): boolean =>
  !!result || !(slot.omitFalsy || (result === null && slot.absent === 'omit'));

/** Puts into `output` the `result` of reading what was `given` for a field. */
function fill(output: JsonObject & Noted, slot: Slot, given: unknown, result: unknown): void {
  if (isWritten(slot, result)) output[slot.name] = result;
  if (slot.isBytesMap && notingEmpties && Object.values(given ?? {}).includes(null))
    note(
      output,
      NULL_BYTES,
      Object.keys(given as JsonObject).filter((key) => (given as JsonObject)[key] === null),
    );
  if (result || !notingEmpties || given == null) return;
  if (result === null ? typeof given === 'object' : slot.field.shape.type === 'bytes') note(output, slot.name, given);
}

function copyFields(input: JsonObject, slots: Slot[], count: number): JsonObject {
  const output: JsonObject = {};
  for (let index = 0; index < count; index++) {
    const { name } = slots[index] as Slot;
    output[name] = input[name];
  }
  return output;
}

function structReader(shape: StructShape): Reader {
  const all = lazy(() => shape.fields.map(slotOf));
  const planFor = perKeys((keys) => {
    const given = new Set(keys);
    const slots = all().filter(({ name, absent }) => given.delete(name) || absent !== 'omit');
    const isInOrder = slots.length === keys.length && slots.every(({ name }, index) => name === keys[index]);
    return { slots, drops: given.size > 0, isInOrder };
  });
  const read = (value: unknown): unknown => {
    if (value === kept) return value;
    const input = value ?? NOTHING;
    if (!isPlainObject(input)) throw new Mismatch(input, goName(shape));
    const { slots, drops, isInOrder } = planFor(input);
    if (drops) droppedKeys++;
    const notes = (input as Noted)[SENT_EMPTY];
    // There is none for as long as the input will do.
    let output: (JsonObject & Noted) | undefined = reusing && isInOrder && !notes && value ? undefined : {};
    if (output && notes && notingEmpties) {
      output[SENT_EMPTY] = notes;
      notedEmpties = true;
    }
    let index = 0;
    try {
      for (; index < slots.length; index++) {
        const slot = slots[index] as Slot;
        const given = input[slot.name];
        if (slot.isText && typeof given === 'string' && given !== '') {
          if (output) output[slot.name] = given;
          continue;
        }
        const result = given == null && slot.absent !== 'zero' ? null : slot.read(given);
        if (!output && result === given && given !== '' && isWritten(slot, result)) continue;
        output ??= copyFields(input, slots, index);
        fill(output, slot, given, result);
      }
    } catch (error) {
      throw locate(error, shape, (slots[index] as Slot).field);
    }
    return output ?? input;
  };
  const union = unionOf(shape);
  return union ? (value) => union.fromFields(read(union.toFields(value)) as JsonObject) : read;
}

const PRUNING: Pruning = { typed: (shape, value) => readerOf(shape)(value), dropped: () => droppedKeys++ };
const REUSING: Pruning = { ...PRUNING, reuse: true };

function customReader(shape: StructShape): Reader {
  return (value) => {
    if (!isPlainObject(value)) throw new Mismatch(value, 'map[string]interface {}');
    if (value.metadata != null && !isPlainObject(value.metadata)) throw new Mismatch(value.metadata, 'v1.ObjectMeta');
    return prune(shape, value.metadata ? value : { ...value, metadata: {} }, reusing ? REUSING : PRUNING);
  };
}

const readerOf: (shape: Shape) => Reader = perObject((shape: Shape): Reader => {
  if (shape.type === 'struct') return shape.unstructured ? customReader(shape) : structReader(shape);
  if (shape.type === 'list') return listReader(shape);
  if (shape.type === 'map') return mapReader(shape);
  const { read, zero } = SCALARS[shape.type];
  return (value) => (value == null ? zero : read(value));
});

export interface NormalizeOptions {
  /** Called if any key may have been dropped. */
  onDropped?(): void;
  /** Copies only the way to what it changes, so that the result shares the rest with the value. */
  reuse?: boolean;
  /** A struct within the value that is known to be normalized. It is neither read nor copied. */
  keep?: object;
}

function run<T>(shape: Shape, value: unknown, { onDropped, reuse = false, keep }: NormalizeOptions, notes: boolean): T {
  const before = droppedKeys;
  let result: Noted;
  notingEmpties = notes;
  notedEmpties = false;
  reusing = reuse;
  kept = keep ?? NOTHING_KEPT;
  try {
    result = readerOf(shape)(value) as Noted;
  } catch (error) {
    throw error instanceof Mismatch ? new DecodeError(error.explain()) : error;
  } finally {
    kept = NOTHING_KEPT;
  }
  if (notedEmpties) result[HAS_EMPTIES] = true;
  else if (reuse && result[HAS_EMPTIES]) delete result[HAS_EMPTIES];
  if (droppedKeys !== before) onDropped?.();
  return result as T;
}

/**
 * A deep copy of `value` as Go would write it after reading it into the type of `shape`: fields in order, zero values
 * filled in or left out, scalars in canonical form, unknown keys dropped. Throws a DecodeError on a wrong type.
 */
export const normalize = <T>(shape: Shape, value: unknown, options: NormalizeOptions = {}): T =>
  run(shape, value, options, false);

/** As `normalize`, for an object that is still to be validated: it notes which lists and maps were sent empty. */
export const normalizeDraft = <T>(shape: Shape, value: unknown, options: NormalizeOptions = {}): T =>
  run(shape, value, options, true);
