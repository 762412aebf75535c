// Several managers on the same few fields, keyed lists and sets.
import { randomPath } from '../generate/parts.ts';
import { collectionPath } from '../generate/sample-subjects.ts';
import { randomSteps } from '../generate/steps.ts';
import { playOnCollection } from '../play/collection.ts';
import { paced } from '../play/seconds.ts';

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

/** For each kind: random fields, which are all that a create needs if `whole`, and a random status. */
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

function subjectOf(kind) {
  const { apiVersion, fields, status, scales } = KINDS[kind];
  const plural = `${kind.toLowerCase()}s`;
  return {
    apiVersion,
    kind,
    path: collectionPath({ group: apiVersion !== 'v1', apiVersion, namespaced: true, plural }),
    names: ['a', 'a', 'b'],
    subresources: [...(status ? ['status'] : []), ...(scales ? ['scale'] : [])],
    draw(random, sub) {
      const object = {
        ...fields(random, random.chance(0.7)),
        status: sub || random.chance(0.1) ? status?.(random) : undefined,
      };
      const paths = [randomPath(random, object), randomPath(random, object), sub ? ['status'] : []];
      return { object, paths: paths.filter((path) => path.length) };
    },
  };
}

export const family = {
  share: 10,
  concurrency: 4,
  generate(random) {
    const subject = subjectOf(random.pick('ConfigMap', 'Deployment', 'Deployment', 'Deployment', 'Pod'));
    return { path: subject.path, steps: randomSteps(random, [subject]) };
  },
  ...paced((sequence, api, tick) => playOnCollection(sequence, api, undefined, tick)),
};
