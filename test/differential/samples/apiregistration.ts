const apiService = (group, spec) => ({
  apiVersion: 'apiregistration.k8s.io/v1',
  kind: 'APIService',
  metadata: { name: `v1.${group}` },
  spec: { group, version: 'v1', groupPriorityMinimum: 100, versionPriority: 10, ...spec },
  status: { conditions: [{ type: 'Other', status: 'True', lastTransitionTime: '2020-01-01T00:00:00Z', reason: 'r' }] },
});

// No such Service exists, so nothing is ever dialled.
export const samples = [
  apiService('local.example.com'),
  apiService('remote.example.com', { service: { namespace: 'absent', name: 'absent', port: 8443 }, caBundle: 'YQ==' }),
];
