const TIME = '2020-01-01T00:00:00Z';
const core = (kind, name, fields, metadata) => ({ apiVersion: 'v1', kind, metadata: { name, ...metadata }, ...fields });
const secret = (name, type, stringData, metadata) => core('Secret', name, { type, stringData }, metadata);
const reference = { kind: 'Pod', name: 'p', uid: 'u', apiVersion: 'v1', resourceVersion: 'v', fieldPath: 'spec' };
const configMap = { namespace: 'n', name: 'c', kubeletConfigKey: 'k' };
const avoided = {
  podSignature: { podController: { apiVersion: 'v1', kind: 'K', name: 'n', uid: 'u', controller: true } },
};

export const samples = [
  core('ConfigMap', 'plain', { data: { a: 'b' }, binaryData: { x: 'eA==' } }),
  core('ConfigMap', 'frozen', { data: { a: 'b' }, binaryData: { b: 'eA==' }, immutable: true }),
  core('Secret', 'frozen', { data: { a: 'eA==' }, stringData: { b: 'c' }, immutable: true }),
  secret('docker', 'kubernetes.io/dockerconfigjson', { '.dockerconfigjson': '{}' }),
  secret('old-docker', 'kubernetes.io/dockercfg', { '.dockercfg': '{}' }),
  secret('basic', 'kubernetes.io/basic-auth', { username: 'u' }),
  secret('ssh', 'kubernetes.io/ssh-auth', { 'ssh-privatekey': 'k' }),
  secret('tls', 'kubernetes.io/tls', { 'tls.crt': 'c', 'tls.key': 'k' }),
  secret('token', 'kubernetes.io/service-account-token', undefined, {
    annotations: { 'kubernetes.io/service-account.name': 's' },
  }),
  core(
    'ServiceAccount',
    'account',
    { secrets: [reference], imagePullSecrets: [{ name: 'p' }], automountServiceAccountToken: true },
    { annotations: { 'kubernetes.io/enforce-mountable-secrets': 'true' } },
  ),
  core('Namespace', 'space', {
    spec: { finalizers: ['a.io/b'] },
    status: { phase: 'Active', conditions: [{ type: 'T', status: 'True', lastTransitionTime: TIME }] },
  }),
  core('Node', 'full', {
    spec: {
      podCIDR: '10.0.0.0/24',
      podCIDRs: ['10.0.0.0/24', 'fd00::/64'],
      providerID: 'p://1',
      externalID: 'e',
      unschedulable: true,
      taints: [{ key: 'k', value: 'v', effect: 'NoExecute', timeAdded: TIME }],
      configSource: { configMap },
    },
    status: {
      capacity: { cpu: '2', pods: '10', 'hugepages-2Mi': '2Mi' },
      allocatable: { cpu: '1' },
      phase: 'Running',
      conditions: [{ type: 'Ready', status: 'True', lastHeartbeatTime: TIME }],
      addresses: [{ type: 'InternalIP', address: '127.0.0.9' }],
      daemonEndpoints: { kubeletEndpoint: { Port: 1 } },
      nodeInfo: { kubeletVersion: 'v1', osImage: 'os', swap: { capacity: 1 } },
      images: [{ names: ['i'], sizeBytes: 1 }],
      volumesInUse: ['v'],
      volumesAttached: [{ name: 'v', devicePath: '/d' }],
      config: { active: { configMap: { ...configMap, uid: 'u', resourceVersion: 'v' } } },
      runtimeHandlers: [{ name: 'h', features: { userNamespaces: true, recursiveReadOnlyMounts: true } }],
      features: { supplementalGroupsPolicy: true },
    },
  }),
  core(
    'Node',
    'annotated',
    {},
    {
      annotations: {
        'scheduler.alpha.kubernetes.io/taints': '[{"key":"k","effect":"NoSchedule"}]',
        'scheduler.alpha.kubernetes.io/preferAvoidPods': JSON.stringify({ preferAvoidPods: [avoided] }),
      },
    },
  ),
  core('LimitRange', 'limits', {
    spec: {
      limits: [
        {
          type: 'Container',
          min: { cpu: '1' },
          max: { cpu: '2500m', 'a.io/c': '2' },
          default: { cpu: '2' },
          defaultRequest: { cpu: '1500m' },
          maxLimitRequestRatio: { cpu: '2' },
        },
        { type: 'Pod', max: { memory: '1Gi' } },
        { type: 'PersistentVolumeClaim', min: { storage: '1Gi' } },
        { type: 'a.io/b', max: { pods: '2' } },
      ],
    },
  }),
  core('ResourceQuota', 'plain', {
    spec: {
      hard: { 'requests.cpu': '1', 'limits.cpu': '2', 'limits.memory': '1Gi', services: '2', 'count/jobs.batch': '1' },
    },
    status: { hard: { pods: '1', 'limits.cpu': '2' }, used: { pods: '1' } },
  }),
  core('ResourceQuota', 'scoped', {
    spec: {
      hard: { pods: '1' },
      scopes: ['BestEffort', 'Terminating'],
      scopeSelector: {
        matchExpressions: [
          { scopeName: 'PriorityClass', operator: 'In', values: ['a'] },
          { scopeName: 'NotTerminating', operator: 'Exists' },
        ],
      },
    },
  }),
  {
    apiVersion: 'coordination.k8s.io/v1',
    kind: 'Lease',
    metadata: { name: 'lease' },
    spec: {
      holderIdentity: 'h',
      leaseDurationSeconds: 5,
      renewTime: '2020-01-01T00:00:00.000000Z',
      leaseTransitions: 1,
    },
  },
  {
    apiVersion: 'node.k8s.io/v1',
    kind: 'RuntimeClass',
    metadata: { name: 'sandbox' },
    handler: 'h',
    overhead: { podFixed: { cpu: '1', 'hugepages-2Mi': '2Mi' } },
    scheduling: {
      nodeSelector: { a: 'b' },
      tolerations: [{ key: 'k', operator: 'Equal', value: 'v', effect: 'NoExecute', tolerationSeconds: 1 }],
    },
  },
];
