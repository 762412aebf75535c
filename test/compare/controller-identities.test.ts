import { comparisons } from '../harness/compare.ts';
import { claim, VOLUMES, volume } from '../harness/volumes.ts';
import { webhookServer } from '../harness/webhook-server.ts';
import { job, template, workload } from '../harness/workloads.ts';

const compare = comparisons(import.meta.filename, {
  controllers: true,
  nodes: 1,
  ownUsers: true,
  managerFlags: ['--pvclaimbinder-sync-period=1s'],
});
const hooks = await webhookServer();
const CONFIGURATIONS = '/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations';

compare('a webhook sees each write as that of the user who makes it upstream', async (api) => {
  const namespace = `${api.ns}-watched`;
  const at = (version, plural, name) => api.path(version, plural, name).replace(api.ns, namespace);
  const seen = new Set();
  let isHeard = false;
  const clientConfig = hooks.serve('spy', ({ userInfo, operation, resource, subResource, namespace: where }) => {
    isHeard = true;
    const { username, groups, uid } = userInfo;
    const what = [resource.resource, subResource].filter(Boolean).join('/');
    // Upstream's node is one of ours, which joins as the administrator.
    const isComponent = /^system:(?!node:|apiserver)/.test(username);
    // The rest depends on which controller gets to an object first.
    const isCertain =
      !/garbage-collector|namespace-controller/.test(username) || /^(replicasets|namespaces)/.test(what);
    if (isComponent && isCertain && (where === namespace || what.startsWith('persistentvolumes')) && what !== 'events')
      seen.add(`${operation} ${what} by ${username} ${uid ? 'with' : 'without'} a uid, in ${groups}`);
    return { allowed: true };
  });
  const rules = [{ operations: ['*'], apiGroups: ['*'], apiVersions: ['*'], resources: ['*/*'] }];
  await api.quiet.post(CONFIGURATIONS, {
    metadata: { name: 'spy' },
    webhooks: [{ name: 'spy.example.com', clientConfig, rules, sideEffects: 'None', admissionReviewVersions: ['v1'] }],
  });
  while (!isHeard) await api.quiet.post(`${api.path('v1', 'configmaps')}?dryRun=All`, { metadata: { name: 'a' } });

  await api.quiet.post('/api/v1/namespaces', { metadata: { name: namespace } });
  await api.until(at('v1', 'serviceaccounts', 'default'), (_, status) => status === 200, 60);
  const selector = { app: 'web' };
  const made = [
    ['v1', 'resourcequotas', { metadata: { name: 'all' }, spec: { hard: { pods: '99' } } }, (status) => status.hard],
    ['apps/v1', 'deployments', workload('web'), (status) => status.availableReplicas],
    ['apps/v1', 'daemonsets', workload('agent'), (status) => status.numberReady],
    ['apps/v1', 'statefulsets', workload('db'), (status) => status.readyReplicas],
    [
      'v1',
      'replicationcontrollers',
      { metadata: { name: 'old' }, spec: { template: template('old') } },
      (status) => status.readyReplicas,
    ],
    ['batch/v1', 'jobs', job('once'), (status) => status.completionTime],
    ['v1', 'services', { metadata: { name: 'web' }, spec: { selector, ports: [{ port: 80 }] } }, () => true],
    [
      'policy/v1',
      'poddisruptionbudgets',
      { metadata: { name: 'web' }, spec: { minAvailable: 1, selector: { matchLabels: selector } } },
      (status) => status.currentHealthy,
    ],
    ['v1', 'persistentvolumeclaims', claim('data', 'a', '1Gi'), (status) => status.phase === 'Bound'],
  ];
  await api.quiet.post(VOLUMES, volume('disk', 'a', '1Gi'));
  for (const [version, plural, object] of made) await api.quiet.post(at(version, plural), object);
  for (const [version, plural, { metadata }, isDone] of made)
    await api.later(at(version, plural, metadata.name), ({ status = {} }) => isDone(status));
  for (const [version, plural] of [
    ['v1', 'endpoints'],
    ['discovery.k8s.io/v1', 'endpointslices'],
  ])
    await api.until(at(version, plural), ({ items }) => items.length > 0);
  await api.quiet.delete(at('apps/v1', 'deployments', 'web'));
  await api.quiet.delete(at('v1', 'persistentvolumeclaims', 'data'));
  await api.later(at('apps/v1', 'replicasets'), ({ items }) => items.length === 0);
  await api.later(at('v1', 'persistentvolumeclaims'), ({ items }) => items.length === 0);
  // Whether endpoints are written again depends on when the pod became ready.
  api.note('writes', [...seen].filter((line) => !line.startsWith('UPDATE endpoint')).sort());
  await api.quiet.delete(`${CONFIGURATIONS}/spy`);
});
