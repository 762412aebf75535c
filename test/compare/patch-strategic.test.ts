import { comparisons } from '../harness/compare.ts';
import { deployment, subject } from '../harness/ownership.ts';

const compare = comparisons(import.meta.filename);

const named = (names, extra = {}) => [...names].map((name) => ({ name, ...extra }));
const inPod = (spec) => ({ spec: { template: { spec } } });
const inContainer = (fields) => inPod({ containers: [{ name: 'a', ...fields }] });

async function tryAll(api, pick, patches) {
  const web = subject(api, 'apps/v1', 'Deployment', 'web', pick);
  const container = { name: 'a', image: 'a', args: ['x'], env: named('abcd'), ports: [{ containerPort: 80 }] };
  const metadata = { labels: { a: '1', b: '2' }, finalizers: ['a/a', 'a/b', 'a/c'] };
  await web.seed('m', { metadata, ...deployment([container], {}, { volumes: [{ name: 'v', emptyDir: {} }] }) });
  for (const [index, patch] of patches.entries()) await web.patch(`m${index}`, 'strategic', patch, '?dryRun=All');
}

const firstContainer = ({ spec }) => spec.template.spec.containers[0];

compare('lists merge by key, in upstream’s order', (api) => {
  const remove = (names) => named(names, { $patch: 'delete' });
  const ordered = (order, env) => ({ '$setElementOrder/env': named(order), env });
  return tryAll(
    api,
    (object) => firstContainer(object).env?.map(({ name, value = '' }) => name + value),
    [
      ...['', 'x', 'c', 'db', 'xcy', 'dxa', 'xx', 'bxb'].map((names) => ({ env: named(names, { value: '1' }) })),
      { env: null },
      { env: remove('bz') },
      { env: [...remove('b'), ...named('b')] },
      { env: [...named('xb'), { $patch: 'replace' }] },
      { env: [...named('xbx'), { $patch: 'replace' }] },
      { env: [{ name: 'a', $patch: 'replace' }] },
      { env: [{ name: 'x', value: null }] },
      ...['dcba', 'ca', 'z', ''].map((order) => ordered(order)),
      ordered('axd', named('x')),
      ordered('xa', named('x')),
      ordered('ax', named('x')),
      ordered('ax', [...named('x'), ...remove('b')]),
      ordered('axy', [...named('xy'), ...remove('b')]),
      ordered('', named('x')),
      ordered('bx', [...named('xb')]),
      ordered('a', named('x')),
      ordered('xa', [{ $patch: 'replace' }, ...named('xa')]),
      ordered('xa', [...named('xa'), { $patch: 'replace' }]),
      ordered('a', null),
      { '$setElementOrder/env': [{}] },
      { '$setElementOrder/env': ['a'] },
      { '$setElementOrder/env': 'a' },
      { '$setElementOrder/none': [] },
      { '$setElementOrder/envFrom': [] },
      { '$setElementOrder/image': [] },
      { $setElementOrder: [] },
      { '$setElementOrderx/env': [] },
      { env: [{ value: '1' }] },
      { env: [{ $patch: 'delete' }] },
      { env: [{ name: 'a', $patch: 'merge' }] },
      { env: [{ name: 'a', $patch: 'other' }] },
      { env: ['a'] },
      { env: [null] },
      { '$deleteFromPrimitiveList/env': named('x') },
    ].map(inContainer),
  );
});

compare('lists of scalars', (api) =>
  tryAll(api, (object) => [object.metadata.finalizers, firstContainer(object).args], [
    ...[
      { finalizers: ['a/x'] },
      { finalizers: ['a/c', 'a/x', 'a/a', 'a/x'] },
      { finalizers: [] },
      { finalizers: [1] },
      { finalizers: [{ $patch: 'replace' }] },
      { '$deleteFromPrimitiveList/finalizers': ['a/b', 'a/z'] },
      { '$deleteFromPrimitiveList/finalizers': null },
      { '$deleteFromPrimitiveList/finalizers': 'a/b' },
      { '$deleteFromPrimitiveList/none': ['a'] },
      { $deleteFromPrimitiveList: ['a'] },
      { '$setElementOrder/finalizers': ['a/c', 'a/a'] },
      { '$setElementOrder/finalizers': ['a/a', 'a/x'], finalizers: ['a/x'] },
      {
        '$setElementOrder/finalizers': ['a/x', 'a/c'],
        '$deleteFromPrimitiveList/finalizers': ['a/a'],
        finalizers: ['a/x'],
      },
    ].map((metadata) => ({ metadata })),
    inContainer({ args: ['y'] }),
    inContainer({ '$deleteFromPrimitiveList/args': ['y'] }),
    inContainer({ '$setElementOrder/args': ['z', 'y'], args: ['z', 'y'] }),
  ]),
);

compare('directives on objects', (api) =>
  tryAll(
    api,
    ({ metadata, spec }) => {
      const { volumes, tolerations, nodeSelector, initContainers } = spec.template.spec;
      return { labels: metadata.labels, type: spec.strategy.type, volumes, tolerations, nodeSelector, initContainers };
    },
    [
      ...['replace', 'delete', 'merge', 1, null].map(($patch) => ({ metadata: { labels: { $patch, c: '3' } } })),
      { metadata: { labels: { a: null, c: '3' } } },
      { metadata: { labels: { $retainKeys: ['a'] } } },
      { spec: { strategy: { $retainKeys: ['type'], type: 'Recreate' } } },
      { spec: { strategy: { $retainKeys: ['type'], type: 'Recreate', rollingUpdate: null } } },
      { spec: { strategy: { $retainKeys: [], type: 'Recreate' } } },
      { spec: { strategy: { $retainKeys: 'type' } } },
      inPod({ volumes: [{ name: 'v', $retainKeys: ['name', 'secret'], secret: { secretName: 's' } }] }),
      inPod({ nodeSelector: { $patch: 'replace', a: 'b' } }),
      inPod({ nodeSelector: { a: 'b', c: null } }),
      inPod({ tolerations: [{ operator: 'Exists', key: null }, { $patch: 'replace' }] }),
      inPod({ initContainers: [{ name: 'i', $patch: 'delete' }] }),
      inPod({ '$setElementOrder/initContainers': named('i'), initContainers: [] }),
      inPod({ volumes: [[]] }),
      inContainer({ ports: [{ containerPort: '80' }], name: undefined }),
    ],
  ),
);

compare('of items that share a key, the first is patched and all are deleted', async (api) => {
  const web = subject(api, 'apps/v1', 'Deployment', 'web', (object) => firstContainer(object).env);
  const env = [...'abac'].map((name, index) => ({ name, value: `${index}` }));
  await web.seed('m', deployment([{ name: 'a', image: 'a', env }]));
  for (const item of [{ name: 'a', value: 'x' }, { name: 'c' }, { name: 'a', $patch: 'delete' }])
    await web.patch('m', 'strategic', inContainer({ env: [item] }), '?dryRun=All');
});
