import { comparisons } from '../harness/compare.ts';
import { outcome } from './outcomes.ts';

const compare = comparisons(import.meta.filename);
const PREFIX = 'pod-security.kubernetes.io/';
const container = (fields, name = 'c') => ({ name, image: 'i', ...fields });
const pod = (spec, metadata) => ({
  metadata: { name: 'p', ...metadata },
  spec: { automountServiceAccountToken: false, containers: [container()], ...spec },
});
const asking = (requests, limits) => ({ containers: [container({ resources: { requests, limits } })] });
const claim = (storage) => ({
  metadata: { name: 'c' },
  spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage } } },
});
const attempt = async (api, plural, body, pick) =>
  api.note(plural, outcome(await api.quiet.post(`${api.path('v1', plural)}?dryRun=All`, body), pick));
/** Upstream's plugins read from caches. */
const settle = () => new Promise((resolve) => setTimeout(resolve, process.env.CORACLE_UPSTREAM ? 200 : 0));

async function label(api, labels) {
  const prefixed = Object.fromEntries(Object.entries(labels).map(([key, value]) => [PREFIX + key, value]));
  api.note(
    JSON.stringify(labels),
    outcome(await api.quiet.patch(`/api/v1/namespaces/${api.ns}`, 'merge', { metadata: { labels: prefixed } })),
  );
  await settle();
}

compare('a limit range gives defaults and sets bounds', async (api) => {
  const limits = [
    {
      type: 'Container',
      min: { cpu: '100m' },
      max: { cpu: '2' },
      default: { cpu: '1', memory: '1Gi' },
      maxLimitRequestRatio: { cpu: '3' },
    },
    { type: 'Pod', max: { memory: '2Gi' }, min: { cpu: '200m' } },
    { type: 'PersistentVolumeClaim', min: { storage: '1Gi' }, max: { storage: '2Gi' } },
  ];
  await api.quiet.post(api.path('v1', 'limitranges'), { metadata: { name: 'r' }, spec: { limits } });
  await settle();
  const specs = [
    { initContainers: [container({}, 'i')] },
    asking({ cpu: '500m' }),
    asking({ cpu: '50m' }),
    asking({ cpu: '0' }),
    asking({ cpu: '3' }, { cpu: '4' }),
    { containers: ['a', 'b', 'c'].map((name) => container({}, name)) },
    { resources: { limits: { memory: '3Gi' } } },
  ];
  for (const spec of specs)
    await attempt(api, 'pods', pod(spec), ({ metadata, spec }) => [metadata.annotations, spec.containers[0].resources]);
  for (const size of ['1Mi', '1Gi', '3Gi']) await attempt(api, 'persistentvolumeclaims', claim(size));
});

compare('a runtime class gives overhead and placement', async (api) => {
  const scheduling = { nodeSelector: { a: 'b' }, tolerations: [{ key: 'k', operator: 'Exists' }] };
  await api.quiet.post('/apis/node.k8s.io/v1/runtimeclasses', {
    metadata: { name: 'r' },
    handler: 'h',
    overhead: { podFixed: { cpu: '1' } },
    scheduling,
  });
  const specs = [
    {},
    { runtimeClassName: 'x' },
    { runtimeClassName: '' },
    { overhead: { cpu: '2' } },
    { overhead: { cpu: '1' }, runtimeClassName: undefined },
    { nodeSelector: { a: 'c' } },
    { tolerations: [{ key: 'k', value: 'v' }, { key: 'l' }] },
  ];
  for (const spec of specs)
    await attempt(api, 'pods', pod({ runtimeClassName: 'r', ...spec }), ({ spec }) => [
      spec.overhead,
      spec.nodeSelector,
      spec.tolerations,
    ]);
});

const UNCONFINED = {
  seccompProfile: { type: 'Unconfined' },
  appArmorProfile: { type: 'Unconfined' },
  runAsUser: 0,
  runAsNonRoot: false,
};
const reckless = (name, port) =>
  container(
    {
      ports: [{ containerPort: port, hostPort: port }],
      livenessProbe: { tcpSocket: { host: name, port } },
      securityContext: {
        ...UNCONFINED,
        privileged: true,
        capabilities: { add: ['SYS_ADMIN', 'CHOWN'] },
        seLinuxOptions: { type: name, user: 'u' },
      },
    },
    name,
  );
const PODS = [
  pod(),
  pod({ containers: [reckless('a', 80)], volumes: [{ name: 'v', hostPath: { path: '/' } }] }),
  pod({
    hostNetwork: true,
    hostPID: true,
    hostIPC: true,
    containers: [reckless('a', 80)],
    initContainers: [reckless('b', 443)],
    volumes: [
      { name: 'v', hostPath: { path: '/' } },
      { name: 'w', nfs: { server: 's', path: '/' } },
    ],
    securityContext: {
      ...UNCONFINED,
      seLinuxOptions: { role: 'r', type: 'container_engine_t' },
      sysctls: ['net.ipv4.tcp_rmem', 'kernel.msgmax'].map((name) => ({ name, value: '1' })),
    },
  }),
  pod(
    { hostUsers: false, containers: [container({ securityContext: { procMount: 'Unmasked' } })] },
    {
      annotations: {
        'container.apparmor.security.beta.kubernetes.io/c': 'unconfined',
        'seccomp.security.alpha.kubernetes.io/pod': 'unconfined',
      },
    },
  ),
  pod({ os: { name: 'windows' }, hostNetwork: true, securityContext: { windowsOptions: { hostProcess: true } } }),
  pod({
    securityContext: { runAsNonRoot: true, seccompProfile: { type: 'RuntimeDefault' } },
    containers: [
      container({
        securityContext: {
          allowPrivilegeEscalation: false,
          capabilities: { drop: ['ALL'], add: ['NET_BIND_SERVICE'] },
        },
      }),
    ],
  }),
];

for (const [enforce, version] of [
  ['baseline', 'latest'],
  ['baseline', 'v1.18'],
  ['restricted', 'v1.7'],
  ['restricted', 'v1.22'],
  ['restricted', 'v1.99'],
]) {
  compare(`pod security enforces ${enforce}:${version}`, async (api) => {
    await label(api, { enforce, 'enforce-version': version });
    for (const each of PODS) await attempt(api, 'pods', each);
  });
}

compare('pod security checks labels, warns, and lets old pods be', async (api) => {
  for (const [name, each] of Object.entries({ a: PODS[0], b: PODS[0], c: PODS[1] }))
    await api.quiet.post(api.path('v1', 'pods'), { ...each, metadata: { name } });
  await label(api, { enforce: 'x', 'audit-version': '1.2', warn: '' });
  await label(api, { warn: 'restricted', audit: 'baseline' });
  await attempt(api, 'pods', PODS[0]);
  await label(api, { warn: null, enforce: 'restricted' });
  await label(api, { enforce: 'baseline' });
  await attempt(api, 'podtemplates', { metadata: { name: 't' }, template: PODS[1] });
  const jobTemplate = { spec: { template: { spec: { ...PODS[1].spec, restartPolicy: 'Never' } } } };
  api.note(
    'workload',
    outcome(
      await api.quiet.post(api.path('batch/v1', 'cronjobs'), {
        metadata: { name: 'j' },
        spec: { schedule: '@daily', jobTemplate },
      }),
    ),
  );
  const changes = [
    ['c', { metadata: { labels: { a: 'b' } } }],
    ['c', { spec: { containers: [{ name: 'a', image: 'j' }] } }],
    [
      'a/ephemeralcontainers',
      { spec: { ephemeralContainers: [container({ securityContext: { privileged: true } }, 'e')] } },
    ],
  ];
  for (const [target, patch] of changes)
    api.note(target, outcome(await api.quiet.patch(api.path('v1', 'pods', target), 'strategic', patch)));
});

compare('a quota that has not been counted refuses', async (api) => {
  await api.quiet.post(api.path('v1', 'resourcequotas'), { metadata: { name: 'q' } });
  await api.quiet.patch(api.path('v1', 'resourcequotas', 'q', 'status'), 'merge', {
    status: { hard: { pods: '1', 'count/pods': '1' } },
  });
  await settle();
  await attempt(api, 'pods', pod());
});
