// Random structural schemas, and values that mostly fit them.

const text = { type: 'string' };
const NAMES = ['a', 'b', 'c', 'd'];

function scalarSchema({ pick }) {
  return pick(
    text,
    text,
    { ...text, enum: ['x', 'y'] },
    { ...text, pattern: '^[xy]', maxLength: 4 },
    { ...text, minLength: 1 },
    { ...text, format: pick('date-time', 'byte', 'ipv4') },
    { type: 'integer' },
    { type: 'integer', format: pick('int32', 'int64'), minimum: 0, maximum: 2 },
    { type: 'number' },
    { type: 'boolean' },
    { 'x-kubernetes-int-or-string': true },
    { 'x-kubernetes-preserve-unknown-fields': true },
  );
}

function listSchema(random, depth) {
  const listType = random.pick(undefined, 'atomic', 'set', 'map', 'map');
  const list = { type: 'array', 'x-kubernetes-list-type': listType, maxItems: random.pick(2, 8, 8) };
  if (listType === 'set') return { ...list, items: random.pick(text, { type: 'integer' }) };
  if (listType !== 'map') return { ...list, items: randomSchema(random, depth + 1) };
  const second = random.chance(0.3) ? { port: { type: 'integer', default: 1 } } : {};
  const properties = { name: text, ...second, ...membersOf(random, depth + 1) };
  return {
    ...list,
    'x-kubernetes-list-map-keys': ['name', ...Object.keys(second)],
    items: { type: 'object', required: ['name'], properties },
  };
}

const membersOf = (random, depth, names = random.some(NAMES)) =>
  Object.fromEntries(names.map((name) => [name, memberSchema(random, depth)]));

export function objectSchema(random, depth, names) {
  const { chance, pick } = random;
  const properties = membersOf(random, depth, names);
  const [first] = Object.keys(properties);
  return {
    type: 'object',
    properties,
    required: first && chance(0.12) ? [first] : undefined,
    'x-kubernetes-map-type': chance(0.12) ? pick('atomic', 'atomic', 'granular') : undefined,
    'x-kubernetes-preserve-unknown-fields': chance(0.1) || undefined,
    minProperties: chance(0.04) ? 1 : undefined,
    'x-kubernetes-validations':
      properties[first]?.type && chance(0.12)
        ? [{ rule: pick(`has(self.${first})`, `!has(oldSelf.${first}) || has(self.${first})`) }]
        : undefined,
  };
}

function randomSchema(random, depth) {
  const { pick, chance } = random;
  if (depth > 2 || chance(0.25 * depth)) return scalarSchema(random);
  return pick(
    () => objectSchema(random, depth + 1),
    () => objectSchema(random, depth + 1),
    () => listSchema(random, depth),
    () => listSchema(random, depth),
    () => ({
      type: 'object',
      additionalProperties: chance(0.1) || randomSchema(random, depth + 2),
      'x-kubernetes-map-type': chance(0.2) ? 'atomic' : undefined,
    }),
    () =>
      chance(0.3)
        ? { type: 'object', 'x-kubernetes-embedded-resource': true, 'x-kubernetes-preserve-unknown-fields': true }
        : { type: 'object', 'x-kubernetes-preserve-unknown-fields': chance(0.8) || undefined },
  )();
}

/** The schema of an object's member, which may be nullable, defaulted or immutable. */
export function memberSchema(random, depth) {
  const { chance, pick } = random;
  const schema = { ...randomSchema(random, depth), nullable: chance(0.12) || undefined };
  const isScalar = ['string', 'integer', 'boolean'].includes(schema.type);
  if (chance(isScalar ? 0.25 : 0.08)) schema.default = randomValue(random, schema, 0);
  if (isScalar && depth < 2 && chance(0.1))
    schema['x-kubernetes-validations'] = [
      pick(
        { rule: 'self == oldSelf' },
        { rule: 'self == oldSelf.orValue(self)', optionalOldSelf: true, message: 'fixed' },
      ),
    ];
  return schema;
}

const FORMATTED = { 'date-time': '2020-01-01T00:00:00Z', byte: 'eA==', ipv4: '127.0.0.1' };

function untyped(random, depth = 0) {
  const members = () => Object.fromEntries(random.some('pq').map((key) => [key, untyped(random, depth + 1)]));
  return depth < 2 && random.chance(0.5) ? members() : random.pick('x', 'y', 1, [1], [], null);
}

function objectOf(random, schema, carelessness) {
  const { properties = {}, required = [], additionalProperties: values } = schema;
  const members = Object.keys(properties)
    .filter((name) => required.includes(name) || random.chance(0.55))
    .map((name) => [name, randomValue(random, properties[name], carelessness)]);
  if (values || schema['x-kubernetes-preserve-unknown-fields'])
    for (const key of random.some('pq'))
      members.push([key, values?.type ? randomValue(random, values, carelessness) : untyped(random)]);
  if (schema['x-kubernetes-embedded-resource']) {
    const metadata = {
      name: random.maybe('inner'),
      labels: random.maybe({ a: '1' }),
      extra: random.chance(carelessness * 4) || undefined,
    };
    members.push(['apiVersion', 'v1'], ['kind', 'Inner'], ['metadata', metadata]);
  }
  return Object.fromEntries(members);
}

/** `carelessness` is the chance that each part is null or breaks its rules. */
export function randomValue(random, schema, carelessness = 0.015) {
  const { pick, chance, some } = random;
  if (chance(schema.nullable && carelessness ? 0.25 : carelessness)) return null;
  if (schema['x-kubernetes-int-or-string']) return pick(1, '50%');
  const careless = chance(carelessness);
  if (schema.type === 'string') return careless ? pick('', 'too long') : (FORMATTED[schema.format] ?? pick('x', 'y'));
  if (schema.type === 'integer') return careless ? pick(-1, 2 ** 31) : pick(0, 1, 2);
  if (schema.type === 'number') return pick(1, 1.5);
  if (schema.type === 'boolean') return chance(0.5);
  if (schema.type === 'object') return objectOf(random, schema, carelessness);
  if (schema.type !== 'array') return untyped(random) ?? 'x';
  const keys = [...some('xyz'), ...(careless ? ['x'] : [])].slice(0, careless ? 9 : schema.maxItems);
  if (schema['x-kubernetes-list-type'] === 'set')
    return keys.map((key) => (schema.items.type === 'string' ? key : key.charCodeAt(0)));
  const item = () => randomValue(random, schema.items, carelessness);
  return keys.map((name) => (schema['x-kubernetes-list-type'] === 'map' ? { ...item(), name } : item()));
}
