// Random sequences of writes by several managers. The same seed gives the same sequences.

import { dice } from './dice.ts';

const MANAGERS = ['one', 'two', 'three', 'kubectl'];
const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';

const metadata = ({ maybe, map, some, pick }) => ({
  labels: maybe(map()),
  annotations: maybe(map(), 0.2),
  finalizers: maybe(some(['x/a', 'x/b', 'x/c', 'x/d'])),
  ownerReferences: maybe(
    some('uv').map((uid) => ({ uid, apiVersion: 'v1', kind: 'Node', name: pick('a', 'b') })),
    0.15,
  ),
});

function container(random, name) {
  const { maybe, some, pick, chance } = random;
  const env = some('abcd').map((variable) => ({ name: variable, value: maybe(pick('1', '2'), 0.7) }));
  return {
    name,
    image: chance(0.9) ? pick('a:1', 'a:1', 'a:2') : undefined,
    args: maybe(some('xy'), 0.2),
    env: maybe(env.length && chance(0.08) ? [...env, { name: env[0].name, value: '3' }] : env, 0.6),
    ports: maybe(some([80, 443]).map((port) => ({ containerPort: port, protocol: pick(undefined, 'TCP', 'UDP') }))),
    resources: maybe({ limits: maybe({ cpu: pick(1, '1', '0.5', '500m') }, 0.7) }, 0.25),
    securityContext: maybe({ runAsUser: maybe(pick(0, 1)), capabilities: maybe({ add: maybe(['A']) }) }, 0.2),
  };
}

const conditions = ({ some, pick, maybe }) =>
  some('ABC').map((type) => ({ type, status: pick('True', 'False'), reason: maybe(pick('a', 'b')) }));

/** For each kind: a random part of the object, which is all that a create needs if `whole`, and a random status. */
const KINDS = {
  ConfigMap: {
    apiVersion: 'v1',
    fields: ({ maybe, map }) => ({ data: maybe(map('abcd'), 0.8), binaryData: maybe({ z: 'AA==' }, 0.1) }),
  },
  Deployment: {
    apiVersion: 'apps/v1',
    scales: true,
    status: (random) => ({
      replicas: random.maybe(random.pick(0, 1, 2)),
      conditions: random.maybe(conditions(random), 0.8),
    }),
    fields(random, whole) {
      const { maybe, pick, some, map, chance } = random;
      const source = () => pick({ emptyDir: {} }, { emptyDir: {} }, { secret: { secretName: 's' } });
      const spec = {
        containers: (whole ? ['a', ...some('b')] : some('abc')).map((name) => container(random, name)),
        nodeSelector: maybe(map(), 0.2),
        volumes: maybe(
          some('vw').map((name) => ({ name, ...source() })),
          0.2,
        ),
      };
      const template = { metadata: whole ? { labels: { app: 'a', ...map() } } : maybe({ labels: map() }), spec };
      return {
        spec: {
          replicas: maybe(pick(0, 1, 2)),
          paused: maybe(pick(true, false), 0.1),
          strategy: maybe({ rollingUpdate: maybe({ maxSurge: maybe(pick(1, '50%'), 0.7) }, 0.7) }, 0.2),
          selector: whole ? { matchLabels: { app: 'a' } } : undefined,
          template: whole || chance(0.7) ? template : undefined,
        },
      };
    },
  },
  Pod: {
    apiVersion: 'v1',
    status: (random) => ({
      message: random.maybe(random.pick('', 'a', 'b')),
      conditions: random.maybe(conditions(random), 0.8),
    }),
    fields: ({ pick, chance }, whole) => ({
      spec:
        whole || chance(0.5)
          ? { automountServiceAccountToken: false, containers: [{ name: 'a', image: pick('a:1', 'a:2') }] }
          : undefined,
    }),
  },
};

/** Sprinkles a patch with the directives of strategic merge. */
function withDirectives(random, value) {
  const { chance, some, pick } = random;
  if (Array.isArray(value)) return value.map((item) => withDirectives(random, item));
  if (typeof value !== 'object' || value === null) return value;
  const result = {};
  for (const [key, field] of Object.entries(value)) {
    result[key] = withDirectives(random, field);
    if (!field) continue;
    if (key === 'labels' && chance(0.15)) result[key].$patch = pick('replace', 'delete');
    if (key === 'strategy' && chance(0.3)) result[key].$retainKeys = Object.keys(field);
    if (key === 'finalizers' && chance(0.3)) {
      result[key] = undefined;
      result['$deleteFromPrimitiveList/finalizers'] = field;
    }
    if (key !== 'env' && key !== 'containers') continue;
    const names = field.map(({ name }) => name);
    const [extra, ...doomed] = some('abcd').filter((name) => !names.includes(name));
    if (chance(0.4) && names.length)
      result[`$setElementOrder/${key}`] = [...(extra ?? ''), ...names].map((name) => ({ name }));
    if (chance(0.4)) result[key].push(...doomed.map((name) => ({ name, $patch: 'delete' })));
    else if (chance(0.1)) result[key].unshift({ $patch: 'replace' });
  }
  return result;
}

/** The pointer to, and the value of, a random part of an object. */
function randomPart(random, object, depth = 0) {
  const key = random.pick(...Object.keys(object).filter((each) => object[each] !== undefined));
  const value = object[key];
  const descends = typeof value === 'object' && value !== null && (depth === 0 || random.chance(0.8));
  const part = descends && randomPart(random, value, depth + 1);
  if (part) return { path: `/${key}${part.path}`, value: part.value };
  return key === undefined || depth === 0 ? undefined : { path: `/${key}`, value };
}

function randomStep(random, kind, name, isFirst) {
  const { pick, chance } = random;
  const { apiVersion, fields, status, scales } = KINDS[kind];
  const type = isFirst
    ? pick('create', 'apply')
    : pick('apply', 'apply', 'apply', 'update', 'json', 'merge', 'strategic');
  const subresource = isFirst ? '' : pick('', '', '', '', status ? '/status' : '', scales ? '/scale' : '');
  const step = { type, subresource, manager: pick(...MANAGERS), force: type === 'apply' && chance(0.5) };
  const isScale = subresource === '/scale';
  const part = isScale
    ? { spec: { replicas: random.maybe(pick(0, 1, 2), 0.9) } }
    : {
        metadata: metadata(random),
        ...fields(random, isFirst || type === 'update' || chance(0.4)),
        status: status && (subresource || chance(0.1)) ? status(random) : undefined,
      };
  if (type === 'json') {
    const operation = { op: pick('add', 'add', 'replace', 'remove'), ...randomPart(random, part) };
    return { ...step, body: operation.path ? [operation] : [] };
  }
  if (type === 'merge') return { ...step, body: chance(0.1) ? { metadata: { managedFields: [{}] } } : part };
  if (type === 'strategic') return { ...step, body: withDirectives(random, part) };
  const identity = isScale ? { apiVersion: 'autoscaling/v1', kind: 'Scale' } : { apiVersion, kind };
  const body = { ...identity, ...part, metadata: { name, ...part.metadata } };
  if (type === 'create' && chance(0.3)) body.metadata.annotations = { [LAST_APPLIED]: JSON.stringify(body) };
  return { ...step, body };
}

/** `count` sequences, each of writes to an object of its own. */
export function ownershipSequences(seed, count, length = 14) {
  return Array.from({ length: count }, (_, index) => {
    const random = dice(seed * 100_003 + index);
    const kind = random.pick('ConfigMap', 'Deployment', 'Deployment', 'Deployment', 'Pod');
    const name = `s${seed}-${index}`;
    const steps = Array.from({ length }, (_, position) => randomStep(random, kind, name, position === 0));
    return { apiVersion: KINDS[kind].apiVersion, kind, name, steps };
  });
}

/** Sends one step through a session of the harness. Resolves to the refusal, or to the object as it then is. */
export async function perform(api, { apiVersion, kind, name }, { type, subresource, manager, force, body }) {
  const collection = api.path(apiVersion, `${kind.toLowerCase()}s`);
  const query = `?fieldManager=${manager}${force ? '&force=true' : ''}`;
  const url = `${collection}/${name}${subresource}${query}`;
  const { post, put, patch, get } = api.quiet;
  const send = { create: () => post(collection + query, body), update: () => put(url, body) }[type];
  const answer = await (send ? send() : patch(url, type, body));
  const isWhole = answer.status >= 300 || subresource !== '/scale';
  return { status: answer.status, body: isWhole ? answer.body : (await get(`${collection}/${name}`)).body };
}
