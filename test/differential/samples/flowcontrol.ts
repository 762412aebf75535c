const apiVersion = 'flowcontrol.apiserver.k8s.io/v1';
const status = { conditions: [{ type: 'T', status: 'True', lastTransitionTime: '2020-01-01T00:00:00Z', reason: 'r' }] };
const level = (name, spec) => ({ apiVersion, kind: 'PriorityLevelConfiguration', metadata: { name }, spec, status });

export const samples = [
  {
    apiVersion,
    kind: 'FlowSchema',
    metadata: { name: 'schema' },
    status,
    spec: {
      priorityLevelConfiguration: { name: 'level' },
      matchingPrecedence: 500,
      distinguisherMethod: { type: 'ByUser' },
      rules: [
        {
          subjects: [
            { kind: 'User', user: { name: 'u' } },
            { kind: 'Group', group: { name: 'g' } },
            { kind: 'ServiceAccount', serviceAccount: { namespace: 'n', name: 's' } },
          ],
          resourceRules: [
            { verbs: ['get', 'list'], apiGroups: ['', 'apps'], resources: ['pods', 'jobs'], namespaces: ['a', 'b'] },
            { verbs: ['*'], apiGroups: ['*'], resources: ['*'], clusterScope: true },
          ],
          nonResourceRules: [{ verbs: ['get', 'list'], nonResourceURLs: ['/a', '/b/*'] }],
        },
      ],
    },
  },
  level('queued', {
    type: 'Limited',
    limited: {
      nominalConcurrencyShares: 5,
      lendablePercent: 10,
      borrowingLimitPercent: 10,
      limitResponse: { type: 'Queue', queuing: { queues: 16, handSize: 4, queueLengthLimit: 5 } },
    },
  }),
  level('rejecting', { type: 'Limited', limited: { limitResponse: { type: 'Reject' } } }),
];
