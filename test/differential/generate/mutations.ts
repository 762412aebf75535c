// The ways to change one thing in a valid object, found by walking it beside its shape.
import { unionOf } from '../../../src/api/unions.ts';

const TIME = '2020-01-01T00:00:00Z';
const MICRO_TIME = '2020-01-01T00:00:00.000000Z';
const ADDRESSES = ['127.0.0.01', '::FFFF:127.0.0.1', '0:0::1', '::1', '127.0.0.1/8', '0.0.0.0'];

/** Values to try in any field of a type: blank, malformed, out of range, and merely different. */
const TRIALS = {
  string: ['', 'x', 'A_b/../c=', '/a.b-', '*', 'a.io/b'],
  bool: [true, false],
  int32: [-1, 0, 1, 2, 200_000],
  int64: [-1, 0, 2, 5e9],
  double: [-1, 0, 0.5],
  bytes: ['', 'eA=='],
  intOrString: [-1, 0, 2, 70_000, '', '0%', '150%', '5', '-A--'],
  quantity: ['-1', '0', '1500u', '3', '3Gi'],
  time: ['2019-01-01T00:00:00Z', '2021-01-01T00:00:00Z'],
  microTime: [MICRO_TIME],
  duration: ['0s', '-1s'],
};
const ANY_JSON = [{ b: 1 }, 's', [1]];
const SIMPLEST = {
  string: 'x',
  bool: true,
  bytes: 'eA==',
  quantity: '1',
  time: TIME,
  microTime: MICRO_TIME,
  duration: '1s',
  raw: { a: 1 },
  json: 1,
};
const MAP_KEYS = ['x', 'a b', 'k8s.io/a'];
const RESOURCE_NAMES = ['x', 'cpu', 'memory', 'storage', 'a b', 'a.io/c', 'requests.a/b', 'hugepages-1Gi', 'pods'];
/** The rest of the metadata is the server's, and is compared elsewhere. */
const METADATA = ['name', 'labels', 'annotations', 'finalizers'];

/** A small value of a shape, with its required fields. */
function simplest(shape, depth = 0) {
  if (shape.type === 'list') return [simplest(shape.items, depth)];
  if (shape.type === 'map') return { x: simplest(shape.values, depth) };
  if (shape.type !== 'struct') return SIMPLEST[shape.type] ?? 1;
  const required = depth > 2 || unionOf(shape) ? [] : shape.fields.filter(({ omitEmpty }) => !omitEmpty);
  return Object.fromEntries(
    required.map(({ name, shape: type, facts }) => [name, facts.enum?.[0] ?? simplest(type, depth + 1)]),
  );
}

function* children(shape, value) {
  if (shape.type === 'list') for (const [index, item] of (value ?? []).entries()) yield [index, shape.items, item];
  if (shape.type === 'map') for (const [key, item] of Object.entries(value ?? {})) yield [key, shape.values, item];
  if (shape.type !== 'struct' || value == null || unionOf(shape)) return;
  const isMetadata = shape.id === 'meta.v1.ObjectMeta';
  for (const field of shape.fields)
    if (!isMetadata || METADATA.includes(field.name)) yield [field.name, field.shape, value[field.name], field];
}

/** The values that the samples have in each field. Tried in each other, they make conflicting pairs. */
export function vocabularyOf(shapedObjects) {
  const vocabulary = new Map();
  const collect = (shape, value) => {
    for (const [, type, child, field] of children(shape, value)) {
      if (child == null) continue;
      if (field && shape.id !== 'meta.v1.ObjectMeta')
        vocabulary.set(field, (vocabulary.get(field) ?? new Map()).set(JSON.stringify(child), child));
      collect(type, child);
    }
  };
  for (const [shape, object] of shapedObjects) collect(shape, object);
  return vocabulary;
}

function* replacements(shape, value, field, vocabulary) {
  if (value != null) yield undefined;
  yield* [...(vocabulary.get(field)?.values() ?? [])].slice(0, 4);
  if (shape.type === 'struct') yield* value == null ? [{}, simplest(shape)] : [{}];
  else if (shape.type === 'list')
    yield* value?.length
      ? [[], [...value, value[0]], [...value, simplest(shape.items)]]
      : [simplest(shape), [null], []];
  else if (shape.type === 'map') {
    yield {};
    for (const key of shape.values.type === 'quantity' ? RESOURCE_NAMES : MAP_KEYS)
      yield { ...value, [key]: simplest(shape.values) };
  } else yield* TRIALS[shape.type] ?? ANY_JSON;
  if (shape.type !== 'string') return;
  yield* field?.facts.enum ?? [];
  if (value) yield* ['a'.repeat(260), ` ${value}`];
  if (/^[\d.]{7,}|::/.test(value)) yield* ADDRESSES;
}

/** Each as `{ path, value }`, where an undefined value drops the field. */
export function* mutationsOf(shape, object, vocabulary, path = [], parentField = undefined) {
  for (const [step, type, child, field = parentField] of children(shape, object)) {
    if (!path.length && (step === 'kind' || step === 'apiVersion')) continue;
    const seen = new Set([JSON.stringify(child)]);
    const whole = !path.length && step === 'metadata';
    for (const value of whole
      ? []
      : replacements(type, child, field, shape.type === 'struct' ? vocabulary : new Map())) {
      if (!seen.has(JSON.stringify(value))) yield { path: [...path, step], value };
      seen.add(JSON.stringify(value));
    }
    yield* mutationsOf(type, child, vocabulary, [...path, step], field);
  }
}

export function mutate(object, { path, value }) {
  const copy = structuredClone(object);
  const parent = path.slice(0, -1).reduce((node, step, index) => {
    node[step] ??= typeof path[index + 1] === 'number' ? [] : {};
    return node[step];
  }, copy);
  if (value === undefined && Array.isArray(parent)) parent.splice(path.at(-1), 1);
  else parent[path.at(-1)] = value;
  return copy;
}
