// Writes whose answers depend on a gate or on the release. Each is an object and then merge patches, by subresource.
import { samples as gated } from '../differential/samples/gated.ts';
import { POD_SPECS } from './workload-samples.ts';

const TIME = '2020-01-01T00:00:00Z';
const many = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const sample = (name, kind = '') => gated.find((each) => each.metadata.name === name && each.kind.includes(kind));
const withSpec = (object, spec) => ({ ...object, spec: { ...object.spec, ...spec } });
const core = (kind, fields) => ({ apiVersion: 'v1', kind, ...fields });
const container = (fields, name = 'c') => ({ name, image: 'i:1', ...fields });
const pod = (fields, spec, metadata) =>
  core('Pod', { metadata, spec: { automountServiceAccountToken: false, containers: [container(fields)], ...spec } });
const amounts = (cpu, memory) => ({ requests: { cpu, memory }, limits: { cpu, memory } });
const resize = (...lists) => ['resize', { spec: Object.assign({}, ...lists) }];
const status = (fields) => ['status', { status: fields }];
const spec = (fields) => ['', { spec: fields }];
const conditions = (...types) => types.map((type) => ({ type, status: 'True' }));
const MIRROR = { annotations: { 'kubernetes.io/config.mirror': 'm' } };
const ODD_IP = '192.0.2.01';

const job = (fields) => withSpec(sample('gated', 'Job'), fields);
const set = (fields) => withSpec(sample('gated', 'StatefulSet'), fields);
const claim = (fields) => withSpec(sample('copied'), { dataSourceRef: undefined, ...fields });
const service = (fields) => core('Service', { spec: { clusterIP: 'None', selector: { a: 'b' }, ...fields } });
const slice = (device, fields) => withSpec(sample('consumable'), { devices: [{ name: 'a', ...device }], ...fields });
const counters = (count) => Object.fromEntries(many(count, (index) => [`c${index}`, { value: '1' }]));
const shared = (requestPolicy) =>
  slice({ allowMultipleAllocations: true, capacity: { a: { value: '20', requestPolicy } } });
const rule = (values) => ({ action: 'Restart', exitCodes: { operator: 'NotIn', values } });
const fileKey = (key, path) => ({ name: 'A', valueFrom: { fileKeyRef: { volumeName: 'v', key, path } } });
const projected = (...sources) => pod({}, { volumes: [{ name: 'v', projected: { sources } }] });
const spread = (labelSelector) => ({
  maxSkew: 1,
  topologyKey: 't',
  whenUnsatisfiable: 'DoNotSchedule',
  labelSelector,
  matchLabelKeys: ['a'],
  nodeTaintsPolicy: 'Honor',
});
const oddTerm = { matchExpressions: [{ key: 'k', operator: 'In', values: ['*'] }] };
const running = (name) => ({ name, state: { running: {} } });
const withHealth = (name) => ({
  name,
  allocatedResourcesStatus: [{ name: 'x', resources: [{ resourceID: 'a' }, { resourceID: 'a' }] }],
});
const mapping = { containerName: 'c', resourceName: 'cpu', requestName: 'r' };
const bound = status({ phase: 'Bound', capacity: { storage: '1Gi' } });

export const CASES = {
  ...Object.fromEntries(
    gated
      .filter(({ kind }) => kind !== 'Service')
      .map((each) => [`${each.kind} ${each.metadata.name}`, [each, ...(each.status ? [status(each.status)] : [])]]),
  ),
  ...Object.fromEntries(
    ['security', 'linux', 'scheduling', 'podAffinity'].map((name) => [
      name,
      [core('Pod', { metadata: { labels: { m: '1' } }, spec: POD_SPECS[name] })],
    ]),
  ),
  'too many restart rules': [
    pod({ restartPolicy: 'Never', restartPolicyRules: [...many(20, () => rule([1])), rule(many(256, Number))] }),
  ],
  'a policy of its own': [
    pod({ restartPolicy: 'Always' }, { initContainers: [container({ restartPolicy: 'Never' }, 'i')] }),
  ],
  'restarts by rule': [
    pod({ restartPolicy: 'Never', restartPolicyRules: [rule([1])] }),
    ...[2, 1].flatMap((exitCode) => [
      status({ containerStatuses: [{ name: 'c', state: { terminated: { exitCode } } }] }),
      status({ containerStatuses: [running('c')] }),
    ]),
  ],
  'ephemeral containers': [
    pod(),
    ...[
      { restartPolicy: 'Never' },
      { restartPolicyRules: [rule([1])] },
      { lifecycle: { stopSignal: 'SIGINT' } },
      {},
    ].map((fields, index) => [
      'ephemeralcontainers',
      { spec: { ephemeralContainers: [container(fields, 'e')] }, metadata: { labels: { a: `${index}` } } },
    ]),
    status({ ephemeralContainerStatuses: [withHealth('e')], containerStatuses: [withHealth('other')] }),
    status({
      ephemeralContainerStatuses: null,
      containerStatuses: null,
      extendedResourceClaimStatus: { resourceClaimName: 'c', requestMappings: [mapping, mapping] },
    }),
  ],
  'a static pod': [
    pod({}, { nodeName: 'n' }, MIRROR),
    ['ephemeralcontainers', { spec: { ephemeralContainers: [container({}, 'e')] } }],
  ],
  'a static pod with a claim': [
    pod({}, { nodeName: 'n', resourceClaims: [{ name: 'r', resourceClaimName: 'r' }] }, MIRROR),
  ],
  'a signal on Windows': [
    pod({ lifecycle: { stopSignal: 'SIGINT' } }, { os: { name: 'windows' }, resources: amounts('1', '1Gi') }),
  ],
  'a hostname': [pod({}, { hostnameOverride: 'a'.repeat(65), hostNetwork: true, setHostnameAsFQDN: true })],
  'a file of variables': [
    pod(
      { env: [fileKey('k'.repeat(300), '/a'), fileKey('=', 'a/../b')] },
      { volumes: [{ name: 'v', hostPath: { path: '/' } }] },
    ),
  ],
  'part of an image': [
    pod(
      {
        volumeMounts: [
          { name: 'v', mountPath: '/a', subPath: 'a' },
          { name: 'v', mountPath: '/b', subPathExpr: 'b' },
        ],
      },
      { volumes: [{ name: 'v', image: { reference: 'i' } }] },
    ),
  ],
  'trust bundles': [
    projected(
      { clusterTrustBundle: { name: 'a', path: 'a' } },
      { clusterTrustBundle: { name: 'a', path: 'a' }, configMap: { name: 'a' } },
    ),
  ],
  'overlapping bundles': [
    projected({ clusterTrustBundle: { name: 'a', path: 'a' } }, { clusterTrustBundle: { name: 'a', path: 'a/b' } }),
  ],
  'a device in a user namespace': [
    pod(
      { volumeDevices: [{ name: 'v', devicePath: '/d' }] },
      { hostUsers: false, volumes: [{ name: 'v', persistentVolumeClaim: { claimName: 'c' } }] },
    ),
  ],
  'huge pages for a pod': [pod({}, { resources: { limits: { cpu: '1', 'hugepages-2Mi': '2Mi' } } })],
  'huge pages in a pod': [
    pod({ resources: { limits: { cpu: '1', 'hugepages-2Mi': '2Mi' } } }, { resources: { limits: { cpu: '1' } } }),
  ],
  'claims for a pod': [pod({}, { resources: { claims: [] } })],
  'a cost': [pod({}, {}, { annotations: { 'controller.kubernetes.io/pod-deletion-cost': 'x' } })],
  'a key in the selector too': [pod({}, { topologySpreadConstraints: [spread({ matchLabels: { a: 'b' } })] })],
  'keys with no selector': [pod({}, { topologySpreadConstraints: [spread()] })],
  'a required value': [
    pod(
      {},
      {
        affinity: {
          nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: [oddTerm] } },
        },
      },
    ),
  ],
  warnings: [
    pod(
      {
        ports: [
          { name: 'p', containerPort: 1 },
          { containerPort: 1, hostPort: 1 },
          { containerPort: 2, hostIP: '192.0.2.1' },
        ],
        env: [{ name: 'A' }, { name: 'A', value: '$(A):b' }, { name: 'A' }],
      },
      {
        initContainers: [container({ ports: [{ name: 'p', containerPort: 3 }] }, 'i')],
        affinity: {
          nodeAffinity: { preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 1, preference: oddTerm }] },
        },
        volumes: [
          { name: 'g', gitRepo: { repository: 'r' } },
          { name: 'p', projected: { sources: [{}] } },
        ],
      },
    ),
    spec({ activeDeadlineSeconds: 5 }),
  ],
  'odd addresses': [pod({}, { hostAliases: [{ ip: ODD_IP }], dnsConfig: { nameservers: ['::ffff:192.0.2.1'] } })],
  'odd addresses in a status': [pod(), status({ podIP: ODD_IP, hostIP: '0::1', hostIPs: [{ ip: '0::1' }] })],
  resizing: [
    pod(
      { resources: amounts('2', '2Gi') },
      { initContainers: [container({ restartPolicy: 'Always', resources: amounts('1', '1Gi') }, 's')] },
    ),
    resize({ containers: [container({ resources: amounts('3', '3Gi') })] }),
    resize({ containers: [container({ resources: amounts('3', '1Gi') })] }),
    resize({ initContainers: [container({ resources: amounts('2', '1Gi') }, 's')] }),
    resize({ containers: [container({ resources: amounts('3', '3Gi') }, 'other')] }),
    resize({ containers: [container(), container({}, 'd')] }),
    resize({ containers: [container({ resources: amounts('3') })] }),
  ],
  'adding a limit': [
    pod({ resources: { requests: { memory: '1Gi' } } }),
    resize({ containers: [container({ resources: { requests: { memory: '1Gi' }, limits: { memory: '2Gi' } } })] }),
  ],
  'a policy for resizing': [
    pod({ resources: amounts('1', '1Gi') }),
    resize({
      containers: [
        container({
          resources: amounts('1', '1Gi'),
          resizePolicy: [{ resourceName: 'cpu', restartPolicy: 'RestartContainer' }],
        }),
      ],
    }),
  ],
  'a stranger restarts': [
    pod(),
    status({ containerStatuses: [{ name: 'x', state: { terminated: { exitCode: 1 } } }] }),
    status({ containerStatuses: [running('x')] }),
  ],
  'resizing a whole pod': [
    pod({}, { resources: amounts('1', '1Gi') }),
    resize({ containers: [container({ resources: amounts('1', '1Gi') })] }),
  ],
  'resizing on Windows': [pod({}, { os: { name: 'windows' } }), resize({ containers: [container()] })],
  'an odd StatefulSet': [set({ serviceName: 'a.b', updateStrategy: { rollingUpdate: { maxUnavailable: '0%' } } })],
  'a StatefulSet with no image': [
    set({ template: { metadata: { labels: { a: 'b' } }, spec: { containers: [{ name: 'c' }] } } }),
  ],
  'endless history': [set({ revisionHistoryLimit: -1 }), spec({ revisionHistoryLimit: -2 })],
  'an indexed Job': [
    job({
      completionMode: 'Indexed',
      completions: 2,
      backoffLimitPerIndex: 1,
      successPolicy: { rules: [{ succeededCount: 1 }] },
      template: { spec: { restartPolicy: 'Never', containers: [container()] } },
      podFailurePolicy: { rules: [{ action: 'FailIndex', onPodConditions: [{ type: 'T' }] }] },
    }),
    spec({ backoffLimitPerIndex: 2, successPolicy: { rules: [{ succeededCount: 2 }] } }),
  ],
  "a Job's status": [
    job({ managedBy: undefined }),
    spec({ managedBy: 'a.io/b' }),
    status({ ready: 2, active: 1 }),
    status({ ready: null, active: null, startTime: TIME, conditions: conditions('Suspended') }),
    status({ startTime: '2021-01-01T00:00:00Z', conditions: [{ type: 'Suspended', status: 'False' }] }),
    status({ conditions: conditions('SuccessCriteriaMet') }),
    status({ conditions: conditions('Complete') }),
  ],
  'a Job that never ran': [
    job({ suspend: true, completions: 0 }),
    status({ completionTime: TIME, conditions: conditions('SuccessCriteriaMet', 'Complete') }),
  ],
  'a claim that changes': [
    claim({ volumeAttributesClassName: 'gold' }),
    bound,
    spec({ resources: { requests: { storage: '3Gi' } } }),
    spec({ resources: { requests: { storage: '2Gi' } } }),
    spec({ volumeAttributesClassName: '' }),
    spec({ volumeAttributesClassName: null }),
    status({ allocatedResources: { storage: '1Gi' }, currentVolumeAttributesClassName: 'gold' }),
  ],
  'a populated claim': [claim({ dataSource: { kind: 'PersistentVolumeClaim', name: 'a' } })],
  'a quota of a class': [
    core('ResourceQuota', {
      spec: { scopeSelector: { matchExpressions: [{ scopeName: 'VolumeAttributesClass', operator: 'Exists' }] } },
    }),
  ],
  'a quota above its limit': [core('ResourceQuota', { spec: { hard: { 'requests.cpu': '2', 'limits.cpu': '1' } } })],
  'a headless Service': [
    service({ loadBalancerIP: 'x', externalIPs: ['0::2'], sessionAffinity: 'ClientIP', externalName: 'a' }),
  ],
  'an odd Service': [service({ externalIPs: [ODD_IP] })],
  'a distribution': [service({ trafficDistribution: 'PreferSameZone' })],
  'an odd Node': [
    core('Node', {
      spec: { podCIDR: '192.0.2.1/24', externalID: 'e' },
      status: { features: { supplementalGroupsPolicy: true }, runtimeHandlers: [{ name: 'h' }] },
    }),
  ],
  'odd Endpoints': [core('Endpoints', { subsets: [{ addresses: [{ ip: ODD_IP }] }] })],
  'an odd EndpointSlice': [
    {
      apiVersion: 'discovery.k8s.io/v1',
      kind: 'EndpointSlice',
      addressType: 'IPv6',
      endpoints: [{ addresses: ['2001:db8:0::1'] }],
    },
  ],
  hints: [
    {
      apiVersion: 'discovery.k8s.io/v1',
      kind: 'EndpointSlice',
      addressType: 'IPv4',
      endpoints: [{ addresses: ['192.0.2.1'], hints: { forNodes: [{ name: 'n' }] } }],
    },
  ],
  'a backend that begins with a digit': [
    {
      apiVersion: 'networking.k8s.io/v1',
      kind: 'Ingress',
      spec: { defaultBackend: { service: { name: '1st', port: { number: 1 } } } },
    },
  ],
  'a tolerance': [withSpec(sample('idle'), { minReplicas: 1, behavior: { scaleUp: { tolerance: '-1' } } })],
  'a target with no group': [
    withSpec(sample('idle'), { minReplicas: 1, scaleTargetRef: { kind: 'Deployment', name: 'd' } }),
  ],
  'a driver': [
    { apiVersion: 'storage.k8s.io/v1', kind: 'CSIDriver', spec: {} },
    spec({ nodeAllocatableUpdatePeriodSeconds: 9 }),
  ],
  "a node's driver": [
    { apiVersion: 'storage.k8s.io/v1', kind: 'CSINode', spec: { drivers: [{ name: 'a', nodeID: 'a' }] } },
    spec({ drivers: [{ name: 'a', nodeID: 'a', allocatable: { count: 1 } }] }),
  ],
  'attributes of volumes': [
    { apiVersion: 'storage.k8s.io/v1', kind: 'VolumeAttributesClass', driverName: 'a', parameters: { a: 'b' } },
  ],
  'a crowded device': [
    slice(
      {
        taints: many(5, (index) => ({ key: `k${index}`, effect: 'NoSchedule' })),
        consumesCounters: [{ counterSet: 's', counters: counters(33) }],
        bindingConditions: ['A', 'A', 'B', 'C', 'D'],
        bindingFailureConditions: ['A'],
      },
      { sharedCounters: [{ name: 's', counters: counters(33) }] },
    ),
  ],
  'a crowded slice': [
    slice(
      {},
      {
        devices: many(33, (index) => ({
          name: `d${index}`,
          consumesCounters: [{ counterSet: 's', counters: counters(32) }],
        })),
        sharedCounters: [{ name: 's', counters: counters(32) }],
      },
    ),
  ],
  'too many values': [shared({ default: '1', validValues: ['1', ...many(11, (index) => `${index + 1}`)] })],
  'fractions of values': [shared({ default: '100m', validValues: ['100m', '200m'] })],
  'odd shares': [
    sample('shared'),
    ...['6BA7B8109DAD11D180B400C04FD430C8', 'g'.repeat(36), '6ba7b810-9dad-11d1-80b4-00c04fd430c9'].map((shareID) =>
      status({ ...sample('shared').status, devices: [{ driver: 'a.io', pool: 'p', device: 'd', shareID }] }),
    ),
  ],
  'alternatives and access': [
    withSpec(sample('shared'), {
      devices: {
        requests: [
          { name: 'a', firstAvailable: [{ name: 'b', deviceClassName: 'c' }] },
          { name: 'c', exactly: { deviceClassName: 'c', adminAccess: true } },
        ],
      },
    }),
  ],
};
