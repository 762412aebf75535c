// Objects that use what feature gates guard, so that the mutations reach it.
import { WORKLOADS } from '../../compare/workload-samples.ts';

const TIME = '2020-01-01T00:00:00Z';
const UID = '6ba7b810-9dad-11d1-80b4-00c04fd430c8';
const object = (apiVersion, kind, name, fields, metadata) => ({
  apiVersion,
  kind,
  metadata: { name, ...metadata },
  ...fields,
});
const container = (fields, name = 'c') => ({ name, image: 'i:1', ...fields });
const pod = (name, inContainer, spec, status, metadata) => {
  const whole = { automountServiceAccountToken: false, containers: [container(inContainer)], ...spec };
  return object('v1', 'Pod', name, { spec: whole, status }, metadata);
};
const device = (kind, ...rest) => object('resource.k8s.io/v1', kind, ...rest);
const slice = (name, spec) =>
  device('ResourceSlice', name, {
    spec: { driver: 'a.io', pool: { name: 'p', generation: 1, resourceSliceCount: 1 }, ...spec },
  });
const workload = (name, kind, spec, status) => {
  const [apiVersion, , base] = WORKLOADS[name];
  return object(apiVersion, kind, 'gated', { spec: { ...base.spec, ...spec }, status });
};

const restartPolicyRules = [{ action: 'Restart', exitCodes: { operator: 'In', values: [42] } }];
const exited = (name, exitCode) => ({ name, state: { terminated: { exitCode } } });
const resources = { requests: { cpu: '1', memory: '1Gi' }, limits: { cpu: '2', memory: '2Gi' } };
const nodeSelector = { nodeSelectorTerms: [{ matchExpressions: [{ key: 'k', operator: 'In', values: ['v'] }] }] };
const binding = { bindingConditions: ['Ready'], bindingFailureConditions: ['Failed'] };
const counters = { memory: { value: '1Gi' } };
const share = { driver: 'a.io', pool: 'p', device: 'd', shareID: UID };
const capacity = { requests: { memory: '1Gi' } };
const counts = { replicas: 2, terminatingReplicas: 1 };

export const samples = [
  pod(
    'restarts',
    { restartPolicy: 'Never', restartPolicyRules },
    {
      restartPolicy: 'Never',
      initContainers: [
        container({ restartPolicy: 'OnFailure', restartPolicyRules }, 'i'),
        container({ restartPolicy: 'Always', lifecycle: { stopSignal: 'SIGINT' } }, 's'),
      ],
    },
    { containerStatuses: [exited('c', 42)], initContainerStatuses: [exited('i', 1), exited('s', 0)] },
  ),
  pod(
    'stops',
    { lifecycle: { stopSignal: 'SIGUSR1', preStop: { sleep: { seconds: 0 } } } },
    { os: { name: 'linux' }, hostnameOverride: 'a.b', nodeName: 'n' },
    {
      observedGeneration: 1,
      nominatedNodeName: 'n',
      resize: 'InProgress',
      conditions: [{ type: 'Ready', status: 'True', observedGeneration: 1 }],
      containerStatuses: [{ name: 'c', state: { running: {} }, stopSignal: 'SIGUSR1' }],
    },
    { annotations: { 'controller.kubernetes.io/pod-deletion-cost': '1' } },
  ),
  pod(
    'sources',
    {
      env: [{ name: 'A', valueFrom: { fileKeyRef: { volumeName: 'e', path: 'p', key: 'K' } } }],
      volumeMounts: [
        { name: 'i', mountPath: '/i' },
        { name: 'e', mountPath: '/e', readOnly: true, recursiveReadOnly: 'Enabled' },
      ],
    },
    {
      volumes: [
        { name: 'e', emptyDir: {} },
        { name: 'i', image: { reference: 'i:1' } },
        {
          name: 't',
          projected: {
            sources: [
              { clusterTrustBundle: { name: 'a.io:b:c', path: 'a' } },
              { clusterTrustBundle: { signerName: 'a.io/b', labelSelector: { matchLabels: { a: 'b' } }, path: 'b' } },
            ],
          },
        },
      ],
    },
    {
      containerStatuses: [
        { name: 'c', volumeMounts: [{ name: 'e', mountPath: '/e', readOnly: true, recursiveReadOnly: 'Enabled' }] },
      ],
    },
  ),
  pod(
    'devices',
    {
      resources: { ...resources, claims: [{ name: 'r' }] },
      resizePolicy: [{ resourceName: 'cpu', restartPolicy: 'RestartContainer' }],
    },
    { resourceClaims: [{ name: 'r', resourceClaimTemplateName: 't' }] },
    {
      resourceClaimStatuses: [{ name: 'r', resourceClaimName: 'c' }],
      extendedResourceClaimStatus: {
        resourceClaimName: 'e',
        requestMappings: [{ containerName: 'c', resourceName: 'a.io/gpu', requestName: 'q' }],
      },
      containerStatuses: [
        {
          name: 'c',
          state: { running: {} },
          resources,
          allocatedResources: resources.requests,
          allocatedResourcesStatus: [
            { name: 'cpu', resources: [{ resourceID: 'a', health: 'Healthy' }] },
            { name: 'claim:r', resources: [{ resourceID: 'b', health: 'Unknown' }] },
          ],
        },
      ],
    },
  ),
  pod(
    'policies',
    { env: [{ name: '1 a', value: 'v' }] },
    {
      securityContext: { supplementalGroupsPolicy: 'Strict', seLinuxChangePolicy: 'MountOption' },
      dnsConfig: { searches: ['_a.b', '.'] },
    },
  ),
  workload('statefulSet', 'StatefulSet', {
    serviceName: 's',
    updateStrategy: { type: 'RollingUpdate', rollingUpdate: { maxUnavailable: 2 } },
  }),
  workload('deployment', 'Deployment', {}, counts),
  workload('replicaSet', 'ReplicaSet', {}, counts),
  workload('job', 'Job', { podReplacementPolicy: 'Failed', managedBy: 'a.io/b' }, { terminating: 1 }),
  object('autoscaling/v2', 'HorizontalPodAutoscaler', 'idle', {
    spec: {
      scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'd' },
      minReplicas: 0,
      maxReplicas: 2,
      metrics: [{ type: 'External', external: { metric: { name: 'm' }, target: { type: 'Value', value: '1' } } }],
    },
  }),
  object('coordination.k8s.io/v1', 'Lease', 'led', {
    spec: { strategy: 'OldestEmulationVersion', preferredHolder: 'h' },
  }),
  object('v1', 'Service', '1st', {
    spec: { clusterIP: 'None', selector: { a: 'b' }, trafficDistribution: 'PreferSameNode' },
  }),
  object('v1', 'PersistentVolumeClaim', 'copied', {
    spec: {
      accessModes: ['ReadWriteOnce'],
      resources: { requests: { storage: '1Gi' } },
      dataSourceRef: { kind: 'PersistentVolumeClaim', name: 'a', namespace: 'b' },
    },
  }),
  device('DeviceClass', 'extended', { spec: { extendedResourceName: 'a.io/gpu' } }),
  device('ResourceClaim', 'shared', {
    spec: {
      devices: {
        requests: [{ name: 'a', exactly: { deviceClassName: 'c', adminAccess: false, capacity } }],
        constraints: [{ distinctAttribute: 'a.io/m' }],
      },
    },
    status: {
      allocation: {
        allocationTimestamp: TIME,
        devices: {
          results: [
            { request: 'a', ...share, ...binding, consumedCapacity: capacity.requests, tolerations: [{ key: 'k' }] },
          ],
        },
      },
      devices: [share],
    },
  }),
  slice('partitioned', {
    perDeviceNodeSelection: true,
    sharedCounters: [{ name: 's', counters }],
    devices: [
      { name: 'a', nodeName: 'n', consumesCounters: [{ counterSet: 's', counters }] },
      { name: 'b', nodeSelector, taints: [{ key: 'k', value: 'v', effect: 'NoSchedule', timeAdded: TIME }] },
      { name: 'c', allNodes: true, bindsToNode: true, ...binding },
    ],
  }),
  slice('consumable', {
    nodeName: 'n',
    devices: [
      {
        name: 'a',
        allowMultipleAllocations: true,
        capacity: {
          listed: { value: '4', requestPolicy: { default: '1', validValues: ['1', '2'] } },
          ranged: { value: '8', requestPolicy: { default: '4', validRange: { min: '2', max: '6', step: '2' } } },
        },
      },
    ],
  }),
];
