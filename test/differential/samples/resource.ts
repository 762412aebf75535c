const apiVersion = 'resource.k8s.io/v1';
const selectors = [{ cel: { expression: 'device.driver == "a.io"' } }];
const opaque = { driver: 'a.io', parameters: { a: 1 } };
const nodeSelector = { nodeSelectorTerms: [{ matchExpressions: [{ key: 'k', operator: 'In', values: ['v'] }] }] };
const device = { driver: 'a.io', pool: 'p/q', device: 'd' };
const devices = {
  requests: [
    {
      name: 'a',
      exactly: {
        deviceClassName: 'c',
        selectors,
        allocationMode: 'ExactCount',
        count: 2,
        tolerations: [{ key: 'k', operator: 'Equal', value: 'v', effect: 'NoExecute', tolerationSeconds: 1 }],
      },
    },
    { name: 'b', firstAvailable: [{ name: 's', deviceClassName: 'c', selectors, allocationMode: 'All' }] },
  ],
  constraints: [{ requests: ['a', 'b/s'], matchAttribute: 'a.io/m' }],
  config: [{ requests: ['b'], opaque }],
};
const slice = (name, spec) => ({
  apiVersion,
  kind: 'ResourceSlice',
  metadata: { name },
  spec: { driver: 'a.io', pool: { name: 'p/q', generation: 1, resourceSliceCount: 1 }, ...spec },
});

export const samples = [
  { apiVersion, kind: 'DeviceClass', metadata: { name: 'class' }, spec: { selectors, config: [{ opaque }] } },
  {
    apiVersion,
    kind: 'ResourceClaim',
    metadata: { name: 'claim' },
    spec: { devices },
    status: {
      allocation: {
        nodeSelector,
        devices: { results: [{ request: 'a', ...device }], config: [{ source: 'FromClaim', requests: ['a'], opaque }] },
      },
      reservedFor: [{ apiGroup: 'g', resource: 'pods', name: 'p', uid: 'u' }],
      devices: [
        {
          ...device,
          data: { a: 1 },
          conditions: [{ type: 'T', status: 'True', reason: 'R', lastTransitionTime: '2020-01-01T00:00:00Z' }],
          networkData: { interfaceName: 'eth0', ips: ['127.0.0.2/24'], hardwareAddress: 'h' },
        },
      ],
    },
  },
  {
    apiVersion,
    kind: 'ResourceClaimTemplate',
    metadata: { name: 'template' },
    spec: { metadata: { labels: { a: 'b' }, annotations: { a: 'b' } }, spec: { devices } },
  },
  slice('local', {
    nodeName: 'n',
    devices: [
      {
        name: 'd',
        attributes: { i: { int: 1 }, 'a.io/b': { bool: true }, s: { string: 's' }, v: { version: '1.2.3-a+b' } },
        capacity: { memory: { value: '1Gi' } },
      },
    ],
  }),
  slice('selected', { nodeSelector }),
  slice('everywhere', { allNodes: true }),
];
