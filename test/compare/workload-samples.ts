// Valid objects that between them use most fields of the pod and of the kinds that embed one.
const container = (fields = {}, name = 'c') => ({ name, image: 'i:1', ...fields });
const podSpec = (fields = {}) => ({ automountServiceAccountToken: false, containers: [container()], ...fields });
const inContainer = (fields, spec = {}) => podSpec({ containers: [container(fields)], ...spec });
const labels = () => ({ a: 'b' });
const selector = () => ({ matchLabels: labels(), matchExpressions: [{ key: 'k', operator: 'NotIn', values: ['v'] }] });
const files = () => [
  { key: 'k', path: 'p', mode: 256 },
  { key: 'l', path: 'q' },
];
const fieldFiles = () => [
  { path: 'f', fieldRef: { fieldPath: 'metadata.name' } },
  { path: 'g', resourceFieldRef: { containerName: 'c', resource: 'limits.memory', divisor: '1Mi' } },
];
const claim = () => ({ accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } });
const snapshot = () => ({ apiGroup: 'a.io', kind: 'K', name: 'n' });
const nodeTerm = () => ({
  matchExpressions: [{ key: 'k', operator: 'In', values: ['v'] }],
  matchFields: [{ key: 'metadata.name', operator: 'In', values: ['n'] }],
});
const podTerm = () => ({
  labelSelector: selector(),
  topologyKey: 't',
  namespaces: ['n'],
  matchLabelKeys: ['m'],
  mismatchLabelKeys: ['o'],
});
const profiles = () => ({
  seccompProfile: { type: 'Localhost', localhostProfile: 'p' },
  appArmorProfile: { type: 'Localhost', localhostProfile: 'p' },
  runAsUser: 1,
});

const VOLUME_SOURCES = {
  emptyDir: { sizeLimit: '1Gi' },
  hostPath: { path: '/p' },
  gitRepo: { repository: 'r' },
  gcePersistentDisk: { pdName: 'p' },
  awsElasticBlockStore: { volumeID: 'v' },
  secret: { secretName: 's', items: files() },
  configMap: { name: 'm', items: files() },
  nfs: { server: 's', path: '/p' },
  iscsi: { targetPortal: 't', iqn: 'iqn.2020-01.a.b:c', initiatorName: 'eui.0123456789abcdef' },
  glusterfs: { endpoints: 'e', path: 'p' },
  flocker: { datasetName: 'd' },
  persistentVolumeClaim: { claimName: 'c' },
  rbd: { monitors: ['m'], image: 'i' },
  cinder: { volumeID: 'v', secretRef: { name: 's' } },
  cephfs: { monitors: ['m'] },
  quobyte: { registry: 'h:1', volume: 'v' },
  downwardAPI: { items: fieldFiles() },
  fc: { targetWWNs: ['w'], lun: 1 },
  flexVolume: { driver: 'd', options: { o: 'p' } },
  azureFile: { secretName: 's', shareName: 'n' },
  vsphereVolume: { volumePath: 'p' },
  photonPersistentDisk: { pdID: 'p' },
  portworxVolume: { volumeID: 'v' },
  azureDisk: { diskName: 'd', diskURI: 'https://d' },
  storageos: { volumeName: 'v', secretRef: { name: 's' } },
  scaleIO: { gateway: 'g', system: 's', volumeName: 'v' },
  csi: { driver: 'd', nodePublishSecretRef: { name: 's' } },
  image: { reference: 'i' },
  projected: {
    sources: [
      { secret: { name: 's', items: files() } },
      { configMap: { name: 'm', items: [{ key: 'k', path: 'r' }] } },
      { downwardAPI: { items: fieldFiles() } },
      { serviceAccountToken: { path: 't' } },
    ],
  },
  ephemeral: {
    volumeClaimTemplate: {
      metadata: { labels: labels() },
      spec: { ...claim(), dataSource: snapshot(), dataSourceRef: snapshot() },
    },
  },
};

export const POD_SPECS = {
  plain: podSpec(),
  ...Object.fromEntries(
    Object.entries(VOLUME_SOURCES).map(([kind, source]) => [
      kind,
      podSpec({ volumes: [{ name: 'v', [kind]: source }] }),
    ]),
  ),
  mounts: inContainer(
    {
      volumeMounts: [{ name: 'v', mountPath: '/m', subPath: 's', readOnly: true, recursiveReadOnly: 'Enabled' }],
      volumeDevices: [{ name: 'd', devicePath: '/d' }],
    },
    { volumes: [{ name: 'v' }, { name: 'd', persistentVolumeClaim: { claimName: 'c' } }] },
  ),
  env: inContainer({
    env: [
      { name: 'A', value: 'a' },
      { name: 'B', valueFrom: { fieldRef: { fieldPath: "metadata.labels['a']" } } },
      { name: 'C', valueFrom: { resourceFieldRef: { resource: 'limits.cpu', divisor: '1m' } } },
      { name: 'D', valueFrom: { configMapKeyRef: { name: 'm', key: 'k' } } },
      { name: 'E', valueFrom: { secretKeyRef: { name: 's', key: 'k' } } },
    ],
    envFrom: [{ prefix: 'P', configMapRef: { name: 'm' } }, { secretRef: { name: 's' } }],
  }),
  ports: inContainer({
    ports: [
      { name: 'p', containerPort: 80, hostPort: 80 },
      { containerPort: 80, hostPort: 81, hostIP: '127.0.0.1' },
    ],
  }),
  probes: inContainer({
    livenessProbe: { httpGet: { port: 80, httpHeaders: [{ name: 'H', value: 'v' }] } },
    readinessProbe: { tcpSocket: { port: 'p' } },
    startupProbe: { grpc: { port: 80 } },
    lifecycle: { postStart: { exec: { command: ['c'] } }, preStop: { sleep: { seconds: 1 } } },
  }),
  resources: inContainer(
    {
      resources: {
        limits: { cpu: '1', memory: '1Gi', 'a.io/b': '1', 'hugepages-2Mi': '4Mi' },
        requests: { cpu: '500m' },
        claims: [{ name: 'r', request: 'q' }],
      },
      resizePolicy: [{ resourceName: 'cpu', restartPolicy: 'RestartContainer' }],
    },
    { resourceClaims: [{ name: 'r', resourceClaimName: 'n' }] },
  ),
  podResources: inContainer(
    { resources: { limits: { cpu: '1' }, requests: { memory: '1Mi' } } },
    { resources: { limits: { cpu: '2', memory: '1Gi' } } },
  ),
  init: podSpec({
    initContainers: [
      container({ resources: { requests: { cpu: '1' } } }, 'i'),
      container({ restartPolicy: 'Always', resources: { requests: { cpu: '1' } } }, 's'),
    ],
  }),
  security: inContainer(
    { securityContext: { ...profiles(), allowPrivilegeEscalation: false, capabilities: { add: ['A'] } } },
    {
      securityContext: {
        ...profiles(),
        supplementalGroups: [1],
        sysctls: [
          { name: 'net.a', value: '1' },
          { name: 'kernel.sem', value: '1' },
        ],
      },
    },
  ),
  windows: inContainer(
    { securityContext: { windowsOptions: { hostProcess: true, runAsUserName: 'd\\u' } } },
    { os: { name: 'windows' }, hostNetwork: true, securityContext: { windowsOptions: { hostProcess: true } } },
  ),
  linux: inContainer(
    { securityContext: { procMount: 'Unmasked' } },
    { os: { name: 'linux' }, hostUsers: false, shareProcessNamespace: true },
  ),
  network: inContainer(
    { ports: [{ containerPort: 80 }] },
    {
      hostNetwork: true,
      dnsPolicy: 'None',
      dnsConfig: { nameservers: ['127.0.0.1'], searches: ['a.b.'], options: [{ name: 'n' }] },
      hostAliases: [{ ip: '127.0.0.1', hostnames: ['h'] }],
      imagePullSecrets: [{ name: 's' }],
    },
  ),
  scheduling: podSpec({
    nodeSelector: labels(),
    tolerations: [{ key: 'k', value: 'v', effect: 'NoExecute', tolerationSeconds: 1 }],
    topologySpreadConstraints: [
      {
        maxSkew: 1,
        topologyKey: 't',
        whenUnsatisfiable: 'DoNotSchedule',
        minDomains: 1,
        labelSelector: selector(),
        matchLabelKeys: ['m'],
      },
    ],
    readinessGates: [{ conditionType: 'a.io/b' }],
    activeDeadlineSeconds: 100,
  }),
  nodeAffinity: podSpec({
    schedulingGates: [{ name: 'g' }],
    nodeSelector: labels(),
    affinity: {
      nodeAffinity: {
        requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: [nodeTerm()] },
        preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 1, preference: nodeTerm() }],
      },
    },
  }),
  podAffinity: podSpec({
    affinity: {
      podAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [podTerm()] },
      podAntiAffinity: { preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 1, podAffinityTerm: podTerm() }] },
    },
  }),
};

const template = (restartPolicy = 'Always') => ({
  metadata: { labels: labels() },
  spec: { containers: [container()], restartPolicy },
});
const selected = () => ({ selector: selector(), template: template() });
const indexed = () => ({
  template: template('Never'),
  completionMode: 'Indexed',
  completions: 5,
  parallelism: 5,
  backoffLimitPerIndex: 1,
  maxFailedIndexes: 2,
  managedBy: 'a.io/b',
  successPolicy: { rules: [{ succeededIndexes: '0,2-3', succeededCount: 1 }] },
  podFailurePolicy: {
    rules: [
      { action: 'FailIndex', onExitCodes: { containerName: 'c', operator: 'In', values: [1, 2] } },
      { action: 'Ignore', onPodConditions: [{ type: 'T' }] },
    ],
  },
});

/** By name: the apiVersion, the resource, and the object without its metadata. */
export const WORKLOADS = {
  deployment: [
    'apps/v1',
    'deployments',
    { spec: { ...selected(), strategy: { rollingUpdate: { maxSurge: 0, maxUnavailable: 1 } } } },
  ],
  replicaSet: ['apps/v1', 'replicasets', { spec: selected() }],
  statefulSet: [
    'apps/v1',
    'statefulsets',
    { spec: { ...selected(), volumeClaimTemplates: [{ metadata: { name: 'v' }, spec: claim() }] } },
  ],
  daemonSet: [
    'apps/v1',
    'daemonsets',
    { spec: { ...selected(), updateStrategy: { rollingUpdate: { maxUnavailable: 1 } } } },
  ],
  controllerRevision: ['apps/v1', 'controllerrevisions', { data: { a: 1 }, revision: 1 }],
  replicationController: ['v1', 'replicationcontrollers', { spec: { template: template() } }],
  podTemplate: ['v1', 'podtemplates', { template: template() }],
  job: ['batch/v1', 'jobs', { spec: { template: template('OnFailure') } }],
  suspendedJob: [
    'batch/v1',
    'jobs',
    { spec: { suspend: true, manualSelector: true, selector: selector(), template: template('Never') } },
  ],
  indexedJob: ['batch/v1', 'jobs', { spec: indexed() }],
  cronJob: ['batch/v1', 'cronjobs', { spec: { schedule: '* * * * *', jobTemplate: { spec: indexed() } } }],
  budget: ['policy/v1', 'poddisruptionbudgets', { spec: { minAvailable: 1, selector: selector() } }],
};
