// Inputs whose handling depends on a particular spelling, or on two fields at once.
const container = (fields = {}, name = 'c') => ({ name, image: 'i:1', ...fields });
const pod = (spec, metadata = {}) => ({
  metadata: { name: 'p', ...metadata },
  spec: { automountServiceAccountToken: false, containers: [container()], ...spec },
});
const inContainer = (fields, spec = {}) => pod({ containers: [container(fields)], ...spec });
const volume = (source) => pod({ volumes: [{ name: 'v', ...source }] });
const annotated = (annotations, spec = {}) => pod(spec, { annotations });
const paths = (...names) => names.map((path) => ({ key: 'k', path }));
const APP_ARMOR = 'container.apparmor.security.beta.kubernetes.io/';
const SECCOMP = 'seccomp.security.alpha.kubernetes.io/';
const MIRROR = { 'kubernetes.io/config.mirror': 'm' };
const local = { type: 'Localhost', localhostProfile: 'p' };
const claim = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };
const nodeTerm = { matchExpressions: [{ key: 'beta.kubernetes.io/os', operator: 'In', values: ['a b'] }] };
const term = (fields) => ({
  affinity: { podAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [{ topologyKey: 't', ...fields }] } },
});
const spread = (fields) => ({
  topologySpreadConstraints: [{ maxSkew: 1, topologyKey: 't', whenUnsatisfiable: 'DoNotSchedule', ...fields }],
});

export const POD_CASES = [
  ...['', 'x', 'unconfined', 'localhost/p', 'localhost/ q'].flatMap((value) => [
    annotated({ [`${APP_ARMOR}c`]: value }),
    annotated(
      { [`${APP_ARMOR}c`]: value, [`${APP_ARMOR}d`]: 'unconfined' },
      { securityContext: { appArmorProfile: local } },
    ),
    annotated(
      { [`${APP_ARMOR}c`]: value },
      { containers: [container({ securityContext: { appArmorProfile: local } })] },
    ),
  ]),
  ...['x', 'docker/default', 'localhost/../q'].flatMap((value) => [
    annotated({ [`${SECCOMP}pod`]: value, [`container.${SECCOMP}c`]: value }),
    annotated({ [`${SECCOMP}pod`]: value }, { securityContext: { seccompProfile: local } }),
  ]),
  ...['', '+1', '01', '-5', '3000000000'].map((cost) =>
    annotated({ 'controller.kubernetes.io/pod-deletion-cost': cost }),
  ),
  annotated({ 'scheduler.alpha.kubernetes.io/tolerations': '[{"key":"a b"}]' }),
  annotated({
    'scheduler.alpha.kubernetes.io/critical-pod': '',
    'security.alpha.kubernetes.io/sysctls': '',
    'pod.beta.kubernetes.io/init-containers': '',
  }),
  annotated(MIRROR),
  ...[
    {},
    { serviceAccountName: 'default' },
    { imagePullSecrets: [{ name: 's' }] },
    { volumes: [{ name: 'v', projected: { sources: [{ serviceAccountToken: { path: 't' } }] } }] },
    { volumes: [{ name: 'v', configMap: { name: 'm' } }] },
    { volumes: [{ name: 'v', persistentVolumeClaim: { claimName: 'm' } }] },
    { volumes: [{ name: 'v', csi: { driver: 'd' } }] },
    { volumes: [{ name: 'v', projected: { sources: [{ configMap: { name: 'm' } }] } }] },
    { volumes: [{ name: 'v', glusterfs: { endpoints: 'e', path: 'p' } }] },
    { volumes: [{ name: 'v', ephemeral: { volumeClaimTemplate: { spec: claim } } }] },
    { containers: [container({ envFrom: [{ configMapRef: { name: 'm' } }] })] },
    { resourceClaims: [{ name: 'r', resourceClaimName: 'n' }] },
  ].map((spec) => annotated(MIRROR, { nodeName: 'n', ...spec })),
  pod({ automountServiceAccountToken: true, initContainers: [container({}, 'i')] }, { name: 'a.b' }),
  pod({ serviceAccount: 'missing' }),
  pod({ priorityClassName: 'system-node-critical' }),
  pod({
    nodeSelector: { 'node-role.kubernetes.io/master': '' },
    affinity: {
      nodeAffinity: { preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 1, preference: nodeTerm }] },
    },
  }),
  pod({ imagePullSecrets: [{}, {}, { name: 'a' }, { name: 'a' }, { name: ' b' }] }),
  ...[term, spread].flatMap((constraint) => [
    pod(constraint({ labelSelector: { matchLabels: { a: 'b' } }, matchLabelKeys: ['a'] }), { labels: { a: 'b' } }),
    pod(constraint({ labelSelector: { matchLabels: { a: 'b' } }, matchLabelKeys: ['a'] })),
  ]),
  ...[
    'i:latest',
    'h:1/i',
    'I',
    'a__b/c--d',
    'a___b',
    `i@sha256:${'0'.repeat(64)}`,
    `i:latest@sha256:${'0'.repeat(64)}`,
    'i:latest@x',
    'A.b/c',
  ].map((image) => inContainer({ image })),
  inContainer({
    env: [
      { name: 'A', value: 'a' },
      { name: 'A', value: 'a' },
      { name: 'A', value: '$(A)' },
      { name: 'B', value: '$(A)' },
      { name: 'A', value: 'b' },
      { name: 'A', valueFrom: { fieldRef: { fieldPath: 'metadata.name' } } },
    ],
  }),
  inContainer({
    ports: [
      { containerPort: 1, hostPort: 1 },
      { containerPort: 1 },
      { containerPort: 1, hostPort: 1, hostIP: '127.0.0.1' },
    ],
  }),
  inContainer(
    { ports: [{ containerPort: 1, name: 'p' }] },
    { initContainers: [container({ ports: [{ containerPort: 1, name: 'p' }] }, 'i')] },
  ),
  inContainer({ resources: { limits: { 'hugepages-2Mi': '3Mi' } } }),
  inContainer(
    { resources: { limits: { cpu: '1', 'hugepages-2Mi': '4Mi' } } },
    { resources: { requests: { cpu: '1' } } },
  ),
  inContainer(
    { resources: { limits: { cpu: '1', 'hugepages-2Mi': '4Mi' } } },
    { resources: { limits: { cpu: '1', 'hugepages-2Mi': '2Mi' } } },
  ),
  inContainer({ resources: { limits: { cpu: '1', memory: '1Gi' } } }),
  inContainer({ resources: { limits: { cpu: '1', memory: '1Gi' } } }, { resources: {} }),
  inContainer(
    { resources: { limits: { cpu: '1' } } },
    { resources: { limits: { cpu: '1' } }, os: { name: 'windows' } },
  ),
  inContainer({ securityContext: { allowPrivilegeEscalation: false, capabilities: { add: ['CAP_SYS_ADMIN'] } } }),
  inContainer(
    { lifecycle: { stopSignal: 'SIGINT' }, volumeMounts: [{ name: 'v', mountPath: '/v' }] },
    { volumes: [{ name: 'v', image: {} }] },
  ),
  inContainer(
    { volumeDevices: [{ name: 'v', devicePath: '/v' }] },
    { hostUsers: false, volumes: [{ name: 'v', persistentVolumeClaim: { claimName: 'c' } }] },
  ),
  pod({
    hostIPC: true,
    hostNetwork: true,
    securityContext: {
      sysctls: ['kernel.shmmax', 'kernel.shmx', 'kernel/msgmax', 'fs.mqueue.a', 'net/a.b', 'net'].map((name) => ({
        name,
      })),
    },
  }),
  pod({
    dnsConfig: {
      nameservers: ['::1', '::2', '::3', '1::2::3'],
      searches: ['.', '_a.b', ...Array(32).fill('a'.repeat(63))],
    },
  }),
  volume({ configMap: { name: 'm', items: paths('a', 'a/b', 'a/', 'a/b/c') } }),
  volume({
    projected: {
      sources: [
        {},
        { secret: { name: 's', items: paths('a/b', 'a/c') } },
        { serviceAccountToken: { path: 'a' } },
        { configMap: { name: 'm', items: paths('a/b/c') } },
      ],
    },
  }),
  volume({
    ephemeral: {
      volumeClaimTemplate: {
        metadata: { name: 'n', uid: 'u', finalizers: ['f'] },
        spec: { ...claim, accessModes: ['ReadWriteOncePod', 'ReadOnlyMany'] },
      },
    },
  }),
  ...['iqn.2020-01.a', 'iqn.2020-01.a:b c', 'eui.1', `naa.${'0'.repeat(32)}`].map((iqn) =>
    volume({ iscsi: { targetPortal: 't', iqn } }),
  ),
  pod({
    volumes: [
      { name: 'v', ephemeral: { volumeClaimTemplate: { spec: claim } } },
      { name: 'w', persistentVolumeClaim: { claimName: 'p-v' } },
    ],
  }),
];

const template = { spec: { restartPolicy: 'Never', containers: [container()] } };
const cronJob = (spec) => ({
  metadata: { name: 'c' },
  spec: { schedule: '@daily', jobTemplate: { spec: { template } }, ...spec },
});

export const CRON_JOB_CASES = [
  ...[
    '0 0 * JAN-mar Mon',
    '*/0 * * * *',
    '60 * * * *',
    '* * 0 * *',
    '5-1 * * * *',
    '1-2-3 * * * *',
    '1/2/3 * * * *',
    '* * * * 7',
    '*/-1 * * * *',
    'a * * * *',
    '*-5,,? * * * *',
    '* * * * * *',
    ' ',
    '@never',
    '@every 90s',
    '@every 1d',
    '@every 5',
    '@every x',
    'TZ=UTC * * * * *',
    'CRON_TZ=No/Where * * * * *',
  ].map((schedule) => cronJob({ schedule })),
  ...[
    'Europe/Paris',
    'europe/paris',
    'Europe/PARIS',
    'Asia/Kolkata',
    'Etc/GMT+5',
    'UTC',
    'utc',
    'EST5EDT',
    'PST',
    'local',
    '+01:00',
    '../a',
    'a b',
    '-a',
  ].map((timeZone) => cronJob({ timeZone })),
];

const job = (spec) => ({
  metadata: { name: 'j' },
  spec: { template, completionMode: 'Indexed', completions: 5, ...spec },
});

export const JOB_CASES = [
  ...['1-2-3', '2-1', '1,1', '9', '1,', ''].map((succeededIndexes) =>
    job({ successPolicy: { rules: [{ succeededIndexes, succeededCount: 1 }] } }),
  ),
  job({ completions: 200_000, parallelism: 20_000 }),
  job({ completions: 200_000, parallelism: 20_000, backoffLimitPerIndex: 1 }),
  job({ completions: 200_000, backoffLimitPerIndex: 1, maxFailedIndexes: 20_000 }),
  job({ managedBy: 'a.io/b c' }),
  job({ selector: { matchLabels: { a: 'b' } } }),
];
