// Values that a field of a CRD's schema may well admit. The cluster has the last word, in a dry run.
import type { JSONSchemaProps } from '../../api/generated/apiextensions-v1.ts';
import { deepEqual, isObject } from '../../base/json.ts';

export type Schema = JSONSchemaProps;

const MAX_DEPTH = 4;

/** By a field's name or format, two values that such a field usually has. */
const USUAL: [RegExp, string, string][] = [
  [/date-time/, '2030-01-01T00:00:00Z', '2031-01-01T00:00:00Z'],
  [/image$/i, 'example.invalid/app:1', 'example.invalid/app:2'],
  [/(memory|storage|size|limit|capacity)$/i, '2Gi', '3Gi'],
  [/cpu$/i, '100m', '200m'],
  [/(duration|interval|timeout|period|retention|ttl|delay|age|window)$/i, '30s', '45s'],
  [/(schedule|cron)$/i, '0 3 * * *', '0 4 * * *'],
  [/version$/i, '1.2.3', '1.2.4'],
  [/(url|uri|endpoint)$/i, 'https://a.invalid/', 'https://b.invalid/'],
  [/(host|hostname|domain)$/i, 'a.invalid', 'b.invalid'],
  [/(path|dir|prefix)$/i, '/alpha', '/beta'],
  [/email$/i, 'a@example.invalid', 'b@example.invalid'],
  [/byte/, 'YWxwaGE=', 'YmV0YQ=='],
];
/** For a field with a pattern. No value here names a host that exists. */
const PATTERNED = [
  '1',
  '2',
  '30s',
  '45s',
  '2Gi',
  '3Gi',
  '2GB',
  '3GB',
  '1.2.3',
  '1.2.4',
  'v1',
  'v2',
  'ALPHA',
  'BETA',
  'Alpha',
  'Beta',
  '50%',
  '60%',
];

/** Its last number one higher, which keeps a tag, a size or a version what it is. */
const bumped = (text: string): string[] =>
  /\d/.test(text) ? [text.replace(/\d+(?=\D*$)/, (digits) => String(Number(digits) + 1))] : [];

function numbers({ minimum, maximum, multipleOf = 1 }: Schema, name: string, current: unknown): number[] {
  const low = Number(minimum ?? -Infinity);
  const high = Number(maximum ?? Infinity);
  const from = typeof current === 'number' ? current : /port$/i.test(name) ? 8079 : Math.max(1, low);
  const steps = [1, 2, -1, 0, -2].map((step) => from + step * Number(multipleOf));
  // Zero often means "off", which would make an object's children go rather than change.
  return [...steps, high, high - 1].filter(
    (each) => Number.isFinite(each) && each >= low && each <= high && each > 0 && each < from + 100,
  );
}

function texts(schema: Schema, name: string, current: unknown): string[] {
  const [, ...usual] = USUAL.find(([pattern]) => pattern.test(schema.format ?? '') || pattern.test(name)) ?? [];
  const known = [current, schema.default, schema.example].filter((each) => typeof each === 'string');
  // A value with an address in it is never made into another address.
  const near = known.filter((each) => !/\d+\.\d+\.\d+\.\d+|:\/\//.test(each)).flatMap(bumped);
  return [...near, ...usual, 'alpha', 'beta', ...(schema.pattern ? PATTERNED : [])];
}

/** The least that an object of this schema needs. `variant` chooses among the values of each field. */
export function minimal(schema: Schema, variant: number, depth = 0): Record<string, unknown> {
  const fields = (schema.required ?? []).flatMap((name) => {
    const values = candidates(schema.properties?.[name] ?? {}, name, undefined, depth + 1);
    return values.length ? [[name, values[variant % values.length]]] : [];
  });
  return Object.fromEntries(fields);
}

function structured(schema: Schema, name: string, current: unknown, depth: number): unknown[] {
  if (schema.type === 'array') {
    const items = candidates(isObject(schema.items) ? schema.items : {}, name.replace(/s$/, ''), undefined, depth + 1);
    return items.map((item) => [...(Array.isArray(current) ? current : []), item]);
  }
  if (isObject(schema.additionalProperties) || !schema.properties) {
    const values = isObject(schema.additionalProperties)
      ? candidates(schema.additionalProperties, name, undefined, depth + 1)
      : ['alpha', 'beta'];
    const key = /^(limits|requests)$/.test(name) ? 'memory' : 'extra';
    return (key === 'memory' ? ['2Gi', '3Gi'] : values).map((value) => ({
      ...(isObject(current) && current),
      [key]: value,
    }));
  }
  const [first] = Object.keys(schema.properties).sort((a, b) => Number(b === 'name') - Number(a === 'name'));
  const needed = schema.required?.length || !first ? schema : { ...schema, required: [first] };
  return [0, 1, 2].map((variant) => minimal(needed, variant, depth));
}

/** Each differs from `current` and from the default. The likeliest to be valid come first. */
export function candidates(schema: Schema, name: string, current: unknown, depth = 0): unknown[] {
  if (depth > MAX_DEPTH) return [];
  const type = schema['x-kubernetes-int-or-string']
    ? schema.pattern || typeof current === 'string'
      ? 'string'
      : 'integer'
    : schema.type;
  const values =
    schema.enum ??
    (type === 'boolean'
      ? [true, false]
      : type === 'integer' || type === 'number'
        ? numbers(schema, name, current ?? schema.default)
        : type === 'string'
          ? texts(schema, name, current)
          : structured(schema, name, current, depth));
  const isNew = (value: unknown, index: number): boolean =>
    value !== null &&
    value !== '' &&
    !deepEqual(value, current) &&
    values.findIndex((each) => deepEqual(each, value)) === index;
  const isDefault = (value: unknown): number => Number(current === undefined && deepEqual(value, schema.default));
  return values.filter(isNew).sort((a, b) => isDefault(a) - isDefault(b));
}
