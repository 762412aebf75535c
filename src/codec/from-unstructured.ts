// Upstream does not decode an applied or strategically merged object from JSON: it converts it field by field. That
// lets an int32 wrap around, and its complaints differ.
import type { Shape } from '../api/shape.ts';
import { unionOf } from '../api/unions.ts';
import { isObject, type JsonObject, own, setOwn } from '../base/json.ts';
import { DecodeError } from './decode-error.ts';
import { type NormalizeOptions, normalize, normalizeDraft } from './normalize.ts';

const isInteger = (value: unknown): value is number | bigint =>
  Number.isSafeInteger(value) || (typeof value === 'bigint' && BigInt.asIntN(64, value) === value);

function goKind(value: unknown): string {
  if (Array.isArray(value)) return 'slice';
  if (typeof value === 'object') return 'map';
  if (typeof value === 'string') return 'string';
  if (typeof value === 'boolean') return 'bool';
  return isInteger(value) ? 'int64' : 'float64';
}

function refuse(why: string): never {
  throw new DecodeError(why);
}

function convertScalar(shape: Shape, value: unknown, goType: string | undefined): unknown {
  const kind = goKind(value);
  switch (shape.type) {
    case 'string':
      if (kind === 'int64') refuse(`cannot convert int64 to ${goType?.replace(/^(\[\]|map\[.*?\])/, '') ?? 'string'}`);
      return kind === 'string' ? value : refuse('unrecognized type: string');
    case 'bool':
      return kind === 'bool' ? value : refuse('unrecognized type: bool');
    case 'int32':
    case 'int64':
      if (isInteger(value)) return shape.type === 'int32' ? Number(BigInt.asIntN(32, BigInt(value))) : value;
      return refuse(
        kind === 'float64' ? `cannot convert float64 to ${shape.type}` : `unrecognized type: ${shape.type}`,
      );
    case 'double':
      return kind.endsWith('64') ? value : refuse('unrecognized type: float64');
    case 'bytes':
      if (kind !== 'string' && kind !== 'slice') refuse(`cannot restore slice from ${kind}`);
      if (Array.isArray(value) && !value.every(isInteger)) refuse('unrecognized type: uint8');
      try {
        return normalize(shape, value);
      } catch (error) {
        throw error instanceof DecodeError ? new DecodeError(`error decoding from json: ${error.message}`) : error;
      }
    default:
      // The rest decode themselves, and know nothing of the field that they are in.
      normalize(shape, value);
      return value;
  }
}

function convert(shape: Shape, value: unknown, goType?: string): unknown {
  if (value == null) return value;
  if (shape.type === 'list') {
    if (!Array.isArray(value)) refuse(`cannot restore slice from ${goKind(value)}`);
    return value.map((item) => convert(shape.items, item, goType));
  }
  if (shape.type === 'map') {
    if (!isObject(value)) refuse(`cannot restore map from ${goKind(value)}`);
    const map: JsonObject = {};
    for (const key in value) setOwn<unknown>(map, key, convert(shape.values, value[key], goType));
    return map;
  }
  if (shape.type !== 'struct' || unionOf(shape)) return convertScalar(shape, value, goType);
  if (!isObject(value)) refuse(`cannot restore struct from: ${goKind(value)}`);
  const struct: Record<string, unknown> = { ...value };
  for (const { name, shape: type, facts } of shape.fields)
    if (own(value, name) != null) struct[name] = convert(type, value[name], facts.goType);
  return struct;
}

/** As `normalizeDraft`, for a built-in kind's object that an apply or a strategic merge patch has made. */
export function fromUnstructured<T>(shape: Shape, value: unknown, options?: NormalizeOptions): T {
  try {
    return normalizeDraft(shape, value, options);
  } catch (error) {
    if (!(error instanceof DecodeError)) throw error;
    return normalizeDraft(shape, convert(shape, value), options);
  }
}
