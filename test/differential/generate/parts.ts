// Random parts of JSON values, and the ways that clients spoil them.

const isObject = (value) => typeof value === 'object' && value !== null && !Array.isArray(value);

/** Fields that tend to identify a list's item, and that a client therefore sends with any part of it. */
const IDENTIFYING = ['name', 'type', 'port', 'containerPort', 'protocol', 'mountPath', 'uid', 'ip', 'key'];

/** The path to a random part of a value, or `[]` if it has none. */
export function randomPath(random, value, depth = 0) {
  const keys = typeof value === 'object' && value ? Object.keys(value).filter((key) => value[key] !== undefined) : [];
  if (!keys.length || (depth > 0 && random.chance(0.25))) return [];
  const key = random.pick(...keys);
  return [Array.isArray(value) ? Number(key) : key, ...randomPath(random, value[key], depth + 1)];
}

export const valueAt = (value, path) => path.reduce((node, step) => node?.[step], value);

/** The value with only what lies on the way to `paths`. */
export function projection(value, paths, isItem = false) {
  if (typeof value !== 'object' || value === null || paths.some((path) => !path.length)) return value;
  const below = (key) => paths.filter(([first]) => String(first) === String(key)).map((path) => path.slice(1));
  if (Array.isArray(value))
    return value.flatMap((item, index) => (below(index).length ? [projection(item, below(index), true)] : []));
  const kept = Object.keys(value).filter((key) => below(key).length || (isItem && IDENTIFYING.includes(key)));
  return Object.fromEntries(
    kept.map((key) => [key, below(key).length ? projection(value[key], below(key)) : value[key]]),
  );
}

/** A `{ path, value }` that nulls, empties or drops a part, or seldom gives it an unknown field or another type. */
export function spoiling(random, object) {
  const path = randomPath(random, object);
  const old = valueAt(object, path);
  if (random.chance(0.06) && isObject(old)) return { path: [...path, 'unknown'], value: 1 };
  if (random.chance(0.04)) return { path, value: random.pick('text', 7, true, [], {}, 1.5) };
  const empty = Array.isArray(old) ? [] : isObject(old) ? {} : { string: '', number: 0, boolean: false }[typeof old];
  return { path, value: random.pick(null, empty, empty, undefined) };
}

/** Sprinkles a patch with the directives of strategic merge. */
export function withDirectives(random, value) {
  const { chance, some, pick } = random;
  if (Array.isArray(value)) return value.map((item) => withDirectives(random, item));
  if (!isObject(value)) return value;
  const result = {};
  for (const [key, field] of Object.entries(value)) {
    result[key] = withDirectives(random, field);
    if (isObject(field) && chance(key === 'labels' ? 0.15 : 0.02)) result[key].$patch = pick('replace', 'delete');
    if (isObject(field) && chance(key === 'strategy' ? 0.3 : 0.01)) result[key].$retainKeys = Object.keys(field);
    if (key === 'finalizers' && field && chance(0.3)) {
      result[key] = undefined;
      result['$deleteFromPrimitiveList/finalizers'] = field;
      continue;
    }
    if (!Array.isArray(field) || !field.every((item) => item?.name) || chance(0.3)) continue;
    const names = field.map(({ name }) => name);
    const [extra, ...doomed] = some('abcd').filter((name) => !names.includes(name));
    if (chance(0.3) && names.length)
      result[`$setElementOrder/${key}`] = [...(extra ?? ''), ...names].map((name) => ({ name }));
    if (chance(0.3)) result[key].push(...doomed.map((name) => ({ name, $patch: 'delete' })));
    else if (chance(0.1)) result[key].unshift({ $patch: 'replace' });
  }
  return result;
}

export const pointerTo = (path) =>
  path.map((step) => `/${String(step).replaceAll('~', '~0').replaceAll('/', '~1')}`).join('');
