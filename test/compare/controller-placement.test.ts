import { amongNodes, cpu } from '../harness/among-nodes.ts';
import { comparisons } from '../harness/compare.ts';
import { controlled } from '../harness/controlled.ts';
import { claim, eventOf, mounting, STORAGE, VOLUMES, volume } from '../harness/volumes.ts';
import { condition, pod, workload } from '../harness/workloads.ts';

const compare = comparisons(import.meta.filename, { controllers: true });
const HOST = 'kubernetes.io/hostname';
const ZONE = 'topology.kubernetes.io/zone';

const zoned = (zones) =>
  Object.fromEntries(
    Object.entries(zones).map(([name, zone]) => [name, { labels: { [HOST]: name, [ZONE]: zone }, pods: '20' }]),
  );
const on = (name) => ({ nodeSelector: { [HOST]: name } });
const term = (app, topologyKey, fields) => ({ labelSelector: { matchLabels: { app } }, topologyKey, ...fields });
const must = (kind, ...terms) => ({ affinity: { [kind]: { requiredDuringSchedulingIgnoredDuringExecution: terms } } });
const prefer = (kind, podAffinityTerm) => ({
  affinity: { [kind]: { preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 50, podAffinityTerm }] } },
});

compare(
  'pods attract and repel',
  amongNodes(zoned({ a1: 'a', a2: 'a', b1: 'b', bare: undefined }), async (api, place) => {
    await place('lonely', must('podAffinity', term('db', HOST)));
    await place('db', { labels: { app: 'db' }, ...on('a2'), ...must('podAntiAffinity', term('noisy', ZONE)) });
    api.note('lonely', (await api.later(api.path('v1', 'pods', 'lonely'), ({ spec }) => spec.nodeName)).spec.nodeName);
    await place('noisy', { labels: { app: 'noisy' }, ...on('a1') });
    await place('aloof', { ...on('a1'), ...must('podAntiAffinity', term('db', ZONE)) });
    await place('first', { labels: { app: 'herd' }, ...on('b1'), ...must('podAffinity', term('herd', ZONE)) });
    await place('second', { labels: { app: 'herd' }, ...must('podAffinity', term('herd', ZONE)) });
    await place('both', must('podAffinity', term('herd', ZONE), term('db', ZONE)));
    await place('elsewhere', must('podAffinity', term('db', HOST, { namespaces: ['default'] })));
    await place('anywhere', must('podAffinity', term('db', HOST, { namespaceSelector: {} })));
    await place('fond', prefer('podAffinity', term('db', HOST)));
    await place('shy', { nodeSelector: { [ZONE]: 'a' }, ...prefer('podAntiAffinity', term('db', HOST)) });
  }),
);

compare(
  'pods spread',
  amongNodes(zoned({ a1: 'a', b1: 'b', bare: undefined }), async (api, place) => {
    const spread = (fields, app = 'web') => ({
      labels: { app },
      topologySpreadConstraints: [{ maxSkew: 1, whenUnsatisfiable: 'DoNotSchedule', ...term(app, ZONE), ...fields }],
    });
    await place('one', { ...spread(), ...on('a1') });
    await place('two', spread());
    await place('few-domains', { ...spread({ minDomains: 3 }) });
    await place('three', { ...spread(), ...on('a1') });
    await place('skewed', { ...spread({ nodeAffinityPolicy: 'Ignore' }), ...on('a1') });
    await place('soft', spread({ whenUnsatisfiable: 'ScheduleAnyway' }));
    await api.quiet.delete(api.path('v1', 'pods'), { gracePeriodSeconds: 0 });

    await api.quiet.post(api.path('apps/v1', 'replicasets'), workload('set', { replicas: 6 }));
    const { items } = await api.until(
      api.path('v1', 'pods'),
      (body) => body.items.filter(({ spec }) => spec.nodeName).length === 6,
    );
    api.note('by default', [...new Set(items.map(({ spec }) => spec.nodeName))].sort());
    await api.quiet.delete(api.path('apps/v1', 'replicasets', 'set'));
  }),
);

compare(
  'an important pod takes the room of the least important',
  amongNodes(zoned({ a1: 'a', b1: 'b' }), async (api, place) => {
    const pods = api.path('v1', 'pods');
    for (const [name, value, preemptionPolicy] of [
      ['low', 1],
      ['middle', 5],
      ['high', 9],
      ['polite', 9, 'Never'],
    ])
      await api.quiet.post('/apis/scheduling.k8s.io/v1/priorityclasses', {
        metadata: { name },
        value,
        preemptionPolicy,
      });
    await api.elapse(300);
    const ranked = (priorityClassName, fields) => ({ priorityClassName, ...fields });
    await place('least', on('a1'), cpu('1'));
    await place('low', ranked('low', on('a1')), cpu('1'));
    await place('middle', ranked('middle', on('b1')), cpu('2'));
    await place('polite', ranked('polite'), cpu('1'));
    await api.quiet.delete(`${pods}/polite`);
    await api.quiet.post(pods, pod('high', ranked('high'), cpu('1')));
    api.note(
      'nominated',
      (await api.until(`${pods}/high`, ({ status }) => status.nominatedNodeName)).status.nominatedNodeName,
    );
    api.note(
      'victim',
      condition(await api.until(`${pods}/least`, ({ metadata }) => metadata.deletionTimestamp), 'DisruptionTarget'),
    );
    api.note('event', await eventOf(api, 'least', 'Preempted'));
    api.note('first refusal', (await controlled(api).events('high', 1))[0].message);
    await place('opportunist', {}, cpu('1'));
    await api.quiet.delete(`${pods}/least`, { gracePeriodSeconds: 0 });
    const { spec, status } = await api.later(`${pods}/high`, (body) => body.spec.nodeName);
    api.note('placed', [spec.nodeName, status.nominatedNodeName]);
    await place('in-vain', ranked('middle', on('a1')), cpu('2'));
  }),
);

compare(
  'volumes decide where a pod can go',
  amongNodes(zoned({ a1: 'a', b1: 'b' }), async (api, place) => {
    const claims = api.path('v1', 'persistentvolumeclaims');
    const at = (name) => ({
      nodeAffinity: {
        required: { nodeSelectorTerms: [{ matchExpressions: [{ key: HOST, operator: 'In', values: [name] }] }] },
      },
    });
    const exclusive = { accessModes: ['ReadWriteOncePod'] };
    const csi = (volumeHandle) => ({ hostPath: undefined, csi: { driver: 'c.example.com', volumeHandle } });
    const late = { provisioner: 'kubernetes.io/no-provisioner', volumeBindingMode: 'WaitForFirstConsumer' };
    await api.quiet.post(`${STORAGE}/storageclasses`, { metadata: { name: 'late' }, ...late });
    const drivers = [{ name: 'c.example.com', nodeID: 'a1', allocatable: { count: 1 } }];
    await api.quiet.post(`${STORAGE}/csinodes`, { metadata: { name: 'a1' }, spec: { drivers } });
    for (const each of [
      volume('local', 'late', '1Gi', at('b1')),
      volume('fixed', 'fixed', '1Gi', at('a1')),
      volume('zonal', 'zonal', '1Gi', {}, { [ZONE]: 'b' }),
      volume('single', 'single', '1Gi', { ...exclusive, ...csi('1') }),
      volume('extra', 'extra', '1Gi', csi('2')),
    ])
      await api.quiet.post(VOLUMES, each);
    for (const name of ['local', 'spare']) await api.quiet.post(claims, claim(name, 'late'));
    for (const name of ['none', 'fixed', 'zonal', 'single', 'extra']) {
      await api.quiet.post(claims, claim(name, name, '1Gi', name === 'single' ? exclusive : {}));
      await api.later(`${claims}/${name}`, ({ status }) => status.phase === 'Bound' || name === 'none');
    }
    await api.elapse(300);
    await place('absent', mounting('absent'));
    await place('unbound', mounting('none'));
    await place('local', mounting('local'));
    await place('no-volume', mounting('spare'));
    await place('far', { ...mounting('fixed'), ...on('b1') });
    await place('wrong-zone', { ...mounting('zonal'), ...on('a1') });
    await place('writer', { ...mounting('single'), ...on('a1') });
    await place('rival', mounting('single'));
    await place('one-too-many', { ...mounting('extra'), ...on('a1') });
    await api.quiet.post(VOLUMES, volume('new', 'late', '1Gi', at('a1')));
    api.note(
      'at last',
      (await api.later(api.path('v1', 'pods', 'no-volume'), ({ spec }) => spec.nodeName)).spec.nodeName,
    );
  }),
);
