// Upstream hashes a dump of the template's Go value, type names and all. Making the same text gives the same names.
import type { PodTemplateSpec } from '../api/generated/core-v1.ts';
import { NAME_ALPHABET } from '../api/object.ts';
import { parseQuantity } from '../api/quantity.ts';
import type { ApiSchema } from '../api/schema.ts';
import type { Field, Shape } from '../api/shape.ts';
import type { JsonObject } from '../base/json.ts';

const GO_TYPES: Partial<Record<Shape['type'], string>> = {
  time: 'v1.Time',
  quantity: 'resource.Quantity',
  intOrString: 'intstr.IntOrString',
  fieldsV1: 'v1.FieldsV1',
};

function goType(shape: Shape): string {
  if (shape.type === 'struct') return shape.id.slice(shape.id.indexOf('.') + 1);
  if (shape.type === 'list') return `[]${goType(shape.items)}`;
  if (shape.type === 'map') return `map[string]${goType(shape.values)}`;
  return GO_TYPES[shape.type] ?? shape.type;
}

function dumpQuantity(text: string): string {
  const { nanos, format } = parseQuantity(text);
  const digits = /^-?\d*/.exec(text)?.[0] || '0';
  const binary = format === 'BinarySI';
  const value = binary ? nanos / 1_000_000_000n : BigInt(digits);
  const scale = binary || !value ? 0 : String(nanos / value).length - 10;
  // Go keeps the text only where a quick check shows it to be canonical.
  const kept = binary && BigInt(digits) % 8n === 0n ? '' : text;
  const amount = `i:(resource.int64Amount){value:(int64)${value} scale:(resource.Scale)${scale}}`;
  return `{${amount} d:(resource.infDecAmount){Dec:(*inf.Dec)<nil>} s:(string)${kept} Format:(resource.Format)${format}}`;
}

function dumpField({ name, shape, pointer, facts }: Field, parent: JsonObject): string {
  const value = name ? parent[name] : parent;
  const goName = facts.goName ?? `${name.charAt(0).toUpperCase()}${name.slice(1)}`;
  const text = pointer && value == null ? '<nil>' : dump(shape, value);
  return `${goName}:(${pointer ? '*' : ''}${facts.goType ?? goType(shape)})${text}`;
}

function dump(shape: Shape, value: unknown): string {
  switch (shape.type) {
    case 'struct':
      return `{${shape.declared.map((field) => dumpField(field, (value ?? {}) as JsonObject)).join(' ')}}`;
    case 'list':
      return Array.isArray(value) ? `[${value.map((item) => dump(shape.items, item)).join(' ')}]` : '<nil>';
    case 'map': {
      if (!value) return '<nil>';
      const keys = Object.keys(value).sort();
      return `map[${keys.map((key) => `${key}:${dump(shape.values, (value as JsonObject)[key])}`).join(' ')}]`;
    }
    case 'quantity':
      return dumpQuantity(String(value ?? '0'));
    case 'intOrString': {
      const [type, integer, text] = typeof value === 'string' ? [1, 0, value] : [0, value ?? 0, ''];
      return `{Type:(intstr.Type)${type} IntVal:(int32)${integer} StrVal:(string)${text}}`;
    }
    case 'time':
      return `{Time:(time.Time){wall:(uint64)0 ext:(int64)${value ?? 0} loc:(*time.Location)<nil>}}`;
    case 'string':
      return String(value ?? '');
    case 'bool':
      return String(value ?? false);
    default:
      return String(value ?? 0);
  }
}

/** A 32-bit hash in the alphabet of generated names. */
export const encodeHash = (hash: number): string =>
  [...String(hash >>> 0)].map((digit) => NAME_ALPHABET[digit.charCodeAt(0) % NAME_ALPHABET.length]).join('');

/** The value of the `pod-template-hash` label, by FNV-1a. */
export function templateHash(schema: ApiSchema, template: PodTemplateSpec, collisionCount?: number): string {
  const shape = schema.struct('core.v1.PodTemplateSpec');
  const salt = Buffer.alloc(collisionCount === undefined ? 0 : 8);
  if (collisionCount !== undefined) salt.writeInt32LE(collisionCount);
  let hash = 0x811c9dc5;
  for (const byte of Buffer.concat([Buffer.from(`(${goType(shape)})${dump(shape, template)}`), salt])) {
    hash = Math.imul(hash ^ byte, 0x01000193);
  }
  return encodeHash(hash);
}
