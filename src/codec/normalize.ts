import { HAS_EMPTIES, type Noted, NULL_BYTES, SENT_EMPTY } from '../api/sent-empty.ts';
import type { Field, ListShape, MapShape, Shape, StructShape } from '../api/shape.ts';
import { unionOf } from '../api/unions.ts';
import { type JsonObject, setOwn } from '../base/json.ts';
import { lazy, perObject } from '../base/lazy.ts';
import { perKeys } from '../base/per-keys.ts';
import { DecodeError } from './decode-error.ts';
import { isPlainObject } from './json-parser.ts';
import { type Pruning, prune } from './prune.ts';
import { Mismatch, SCALARS } from './scalars.ts';

/** Takes anything, null and undefined included, and returns a fresh value in canonical form. */
type Reader = (value: unknown) => unknown;

const NOTHING: JsonObject = Object.freeze({});

/** Raised whenever a struct drops a key, so that the search for its path is only made when there is one. */
let droppedKeys = 0;
let notingEmpties = false;
let notedEmpties = false;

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
    return value.length ? value.map(item) : null;
  };
}

function mapReader(shape: MapShape): Reader {
  const entry = readerOf(shape.values);
  // Storage turns absent bytes into empty ones.
  const absent = shape.values.type === 'bytes' ? '' : null;
  return (value) => {
    if (value == null) return null;
    if (!isPlainObject(value)) throw new Mismatch(value, goName(shape));
    let map: JsonObject | null = null;
    const keys = Object.keys(value);
    for (const key of keys.length > 1 ? keys.sort() : keys) {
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

/** Puts a field into `output`, unless it is one that Go would leave out. */
function fill(output: JsonObject & Noted, slot: Slot, given: unknown): void {
  if (given == null && slot.absent !== 'zero') {
    if (slot.absent === 'null') output[slot.name] = null;
    return;
  }
  const result = slot.read(given);
  if (result || !(slot.omitFalsy || (result === null && slot.absent === 'omit'))) output[slot.name] = result;
  if (slot.isBytesMap && notingEmpties && Object.values(given ?? {}).includes(null))
    note(
      output,
      NULL_BYTES,
      Object.keys(given as JsonObject).filter((key) => (given as JsonObject)[key] === null),
    );
  if (result || !notingEmpties || given == null) return;
  if (result === null ? typeof given === 'object' : slot.field.shape.type === 'bytes') note(output, slot.name, given);
}

function structReader(shape: StructShape): Reader {
  const all = lazy(() => shape.fields.map(slotOf));
  const planFor = perKeys((keys) => {
    const given = new Set(keys);
    const slots = all().filter(({ name, absent }) => given.delete(name) || absent !== 'omit');
    return { slots, drops: given.size > 0 };
  });
  const read = (value: unknown): JsonObject => {
    const input = value ?? NOTHING;
    if (!isPlainObject(input)) throw new Mismatch(input, goName(shape));
    const { slots, drops } = planFor(input);
    if (drops) droppedKeys++;
    const output: JsonObject & Noted = {};
    if (notingEmpties && (input as Noted)[SENT_EMPTY]) {
      output[SENT_EMPTY] = (input as Noted)[SENT_EMPTY];
      notedEmpties = true;
    }
    let index = 0;
    try {
      for (; index < slots.length; index++) {
        const slot = slots[index] as Slot;
        const given = input[slot.name];
        if (slot.isText && typeof given === 'string' && given !== '') output[slot.name] = given;
        else fill(output, slot, given);
      }
    } catch (error) {
      throw locate(error, shape, (slots[index] as Slot).field);
    }
    return output;
  };
  const union = unionOf(shape);
  return union ? (value) => union.fromFields(read(union.toFields(value))) : read;
}

const PRUNING: Pruning = { typed: (shape, value) => readerOf(shape)(value), dropped: () => droppedKeys++ };

function customReader(shape: StructShape): Reader {
  return (value) => {
    if (!isPlainObject(value)) throw new Mismatch(value, 'map[string]interface {}');
    if (value.metadata != null && !isPlainObject(value.metadata)) throw new Mismatch(value.metadata, 'v1.ObjectMeta');
    return prune(shape, value.metadata ? value : { ...value, metadata: {} }, PRUNING);
  };
}

const readerOf: (shape: Shape) => Reader = perObject((shape: Shape): Reader => {
  if (shape.type === 'struct') return shape.unstructured ? customReader(shape) : structReader(shape);
  if (shape.type === 'list') return listReader(shape);
  if (shape.type === 'map') return mapReader(shape);
  const { read, zero } = SCALARS[shape.type];
  return (value) => (value == null ? zero : read(value));
});

/**
 * A deep copy of `value` as Go would write it after reading it into the type of `shape`: fields in order, zero values
 * filled in or left out, scalars in canonical form, unknown keys dropped. Throws a DecodeError on a wrong type.
 * `onDropped` is called if any key may have been dropped.
 */
export function normalize<T>(shape: Shape, value: unknown, onDropped?: () => void): T {
  const before = droppedKeys;
  try {
    const result = readerOf(shape)(value) as T;
    if (droppedKeys !== before) onDropped?.();
    return result;
  } catch (error) {
    throw error instanceof Mismatch ? new DecodeError(error.explain()) : error;
  }
}

/** As `normalize`, for an object that is still to be validated: it notes which lists and maps were sent empty. */
export function normalizeDraft<T>(shape: Shape, value: unknown, onDropped?: () => void): T {
  notingEmpties = true;
  notedEmpties = false;
  try {
    const draft = normalize<T>(shape, value, onDropped);
    if (notedEmpties) (draft as Noted)[HAS_EMPTIES] = true;
    return draft;
  } finally {
    notingEmpties = false;
  }
}
