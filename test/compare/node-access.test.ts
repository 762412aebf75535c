import { AUTHORIZATION, asNode, caughtUp, grant, rule, verdicts } from '../harness/access.ts';
import { comparisons } from '../harness/compare.ts';
import { REQUESTS } from './signing-requests.ts';

const compare = comparisons(import.meta.filename);

const containers = [{ name: 'c', image: 'i' }];
const pod = (name, nodeName, spec, metadata) => ({
  metadata: { name, ...metadata },
  spec: { nodeName, containers, ...spec },
});
const claim = (name) => ({
  metadata: { name },
  spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1' } } },
});
const slice = (name, nodeName) => ({
  metadata: { name },
  spec: { nodeName, driver: 'example.com', pool: { name, resourceSliceCount: 1 } },
});
const SLICES = '/apis/resource.k8s.io/v1/resourceslices';

compare('a node reads only what its own pods need', async (api, server) => {
  const secret = (name) => ({ name, namespace: api.ns });
  await api.quiet.post(
    api.path('v1', 'pods'),
    pod('mine', 'a', {
      imagePullSecrets: [{ name: 'pull' }],
      initContainers: [
        {
          name: 'i',
          image: 'i',
          envFrom: [{ configMapRef: { name: 'mine' } }],
          env: [{ name: 'A', valueFrom: { secretKeyRef: { name: 'env', key: 'k' } } }],
        },
      ],
      resourceClaims: [{ name: 'r', resourceClaimName: 'mine' }],
      volumes: [
        { name: 'a', secret: { secretName: 'mine' } },
        { name: 'b', persistentVolumeClaim: { claimName: 'mine' } },
        { name: 'c', ephemeral: { volumeClaimTemplate: { spec: claim().spec } } },
      ],
    }),
  );
  await api.quiet.post(api.path('v1', 'pods'), pod('theirs', 'b', { imagePullSecrets: [{ name: 'theirs' }] }));
  const csi = {
    driver: 'example.com',
    volumeHandle: 'h',
    nodeStageSecretRef: secret('stage'),
    controllerPublishSecretRef: secret('controller'),
  };
  await api.quiet.post('/api/v1/persistentvolumes', {
    metadata: { name: 'mine' },
    spec: { accessModes: ['ReadWriteOnce'], capacity: { storage: '1' }, claimRef: secret('mine'), csi },
  });
  await api.quiet.post('/apis/storage.k8s.io/v1/volumeattachments', {
    metadata: { name: 'mine' },
    spec: { attacher: 'example.com', nodeName: 'a', source: { persistentVolumeName: 'mine' } },
  });
  await api.quiet.post(SLICES, slice('mine', 'a'));
  await caughtUp(server);

  const ask = async (label, attributes, user = 'system:node:a') => {
    const reasons = {};
    for (const verb of ['get', 'list', 'create', 'patch', 'delete', 'deletecollection', 'other']) {
      const spec = { user, groups: ['system:nodes'], resourceAttributes: { verb, ...attributes } };
      const { allowed, reason = '' } = (await api.quiet.post(`${AUTHORIZATION}/subjectaccessreviews`, { spec })).body
        .status;
      reasons[`${allowed} ${reason}`] = `${reasons[`${allowed} ${reason}`] ?? ''} ${verb}`.trim();
    }
    api.note(label, reasons);
  };
  for (const [group, path, namespace, names] of [
    ['', 'secrets', api.ns, ['', 'mine', 'pull', 'env', 'stage', 'controller', 'theirs']],
    ['', 'secrets', 'default', ['mine']],
    ['', 'secrets', '', ['mine']],
    ['', 'configmaps', api.ns, ['mine', 'kube-root-ca.crt', 'pull']],
    ['', 'configmaps/other', api.ns, ['mine']],
    ['', 'pods', api.ns, ['', 'mine', 'theirs']],
    ['', 'pods/status', api.ns, ['theirs']],
    ['', 'pods/exec', api.ns, ['mine']],
    ['', 'persistentvolumeclaims', api.ns, ['mine', 'mine-c', 'theirs']],
    ['', 'persistentvolumeclaims/status', api.ns, ['mine']],
    ['', 'persistentvolumes', '', ['mine', 'theirs']],
    ['', 'serviceaccounts', api.ns, ['default', 'theirs']],
    ['', 'serviceaccounts/token', api.ns, ['default', 'theirs']],
    ['', 'nodes', '', ['', 'a', 'b']],
    ['coordination.k8s.io', 'leases', 'kube-node-lease', ['a', 'b']],
    ['coordination.k8s.io', 'leases', api.ns, ['a']],
    ['storage.k8s.io', 'csinodes', '', ['a', 'b']],
    ['storage.k8s.io', 'csinodes/status', '', ['a']],
    ['storage.k8s.io', 'volumeattachments', '', ['mine', 'theirs']],
    ['resource.k8s.io', 'resourceclaims', api.ns, ['mine', 'theirs']],
    ['resource.k8s.io', 'resourceslices', '', ['mine', 'theirs']],
  ]) {
    const [resource, subresource] = path.split('/');
    for (const name of names)
      await ask(`${path} ${namespace}/${name}`, { group, resource, subresource, namespace, name });
  }
  await ask('nameless node', { resource: 'services' }, 'system:node:');

  const { send } = verdicts(api, asNode('a'));
  for (const selector of ['spec.nodeName=a', 'spec.nodeName=b', 'spec.nodeName!=a'])
    for (const path of ['/api/v1/pods', SLICES]) await send('GET', `${path}?fieldSelector=${selector}`);
  await api.quiet.delete(api.path('v1', 'pods', 'mine?gracePeriodSeconds=0'));
  await caughtUp(server);
  await send('GET', api.path('v1', 'secrets', 'stage'));
});

compare('a node changes only itself', async (api) => {
  const { send, merge } = verdicts(api, asNode('c'));
  const allowed = [
    'kubernetes.io/os',
    'a.node.kubernetes.io/x',
    'topology.kubernetes.io/zone',
    'notk8s.io/x',
    'kubernetes.io',
  ];
  const labels = (...keys) => Object.fromEntries(keys.map((key) => [key, 'x']));
  await send('POST', '/api/v1/nodes', { metadata: { name: 'd' } });
  await send('POST', '/api/v1/nodes', {
    metadata: { name: 'c', labels: labels('node-role.kubernetes.io/a', 'k8s.io/a', ...allowed) },
  });
  await send('POST', '/api/v1/nodes', { metadata: { name: 'c', labels: labels(...allowed) } });
  await merge('/api/v1/nodes/c', { metadata: { labels: labels('node-restriction.kubernetes.io/a') } });
  await merge('/api/v1/nodes/c', { spec: { taints: [{ key: 'a', effect: 'NoSchedule' }] } });
  await merge('/api/v1/nodes/c', {
    metadata: { ownerReferences: [{ apiVersion: 'v1', kind: 'Node', name: 'a', uid: 'u' }] },
  });
  await merge('/api/v1/nodes/c/status', { status: { phase: 'Running' } });
  for (const name of ['c', 'd']) {
    await send('POST', '/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases', { metadata: { name } });
    await send('POST', '/apis/storage.k8s.io/v1/csinodes', { metadata: { name } });
    await send('POST', SLICES, slice(name, name));
  }
  for (const [signerName, request] of [
    ['kubernetes.io/kubelet-serving', REQUESTS.ed25519],
    ['kubernetes.io/kubelet-serving', 'x'],
    ['example.com/a', REQUESTS.ed25519],
  ])
    await send('POST', '/apis/certificates.k8s.io/v1/certificatesigningrequests', {
      metadata: { name: 'c' },
      spec: { signerName, request: btoa(request), usages: ['server auth'] },
    });
});

compare('a node changes only its own pods', async (api, server) => {
  const { uid } = (await api.quiet.post('/api/v1/nodes', { metadata: { name: 'e' } })).body.metadata;
  const pods = api.path('v1', 'pods');
  const { send, merge } = verdicts(api, asNode('e'));
  const owner = { apiVersion: 'v1', kind: 'Node', name: 'e', uid, controller: true };
  const mirror = (...ownerReferences) => ({ annotations: { 'kubernetes.io/config.mirror': 'x' }, ownerReferences });
  const volume = (source) => pod('m', 'e', { volumes: [{ name: 'v', ...source }] }, mirror(owner));
  for (const body of [
    pod('m', 'e'),
    pod('m', 'f', {}, mirror(owner)),
    pod('m', 'e', {}, mirror()),
    pod('m', 'e', {}, mirror(owner, { ...owner, uid: 'other', controller: false })),
    ...[{ name: 'f' }, { controller: false }, { blockOwnerDeletion: true }, { uid: 'other' }, {}].map((change) =>
      pod('m', 'e', {}, mirror({ ...owner, ...change })),
    ),
    pod('m', 'e', { resourceClaims: [{ name: 'a', resourceClaimName: 'a' }] }, mirror(owner)),
    ...[
      { configMap: { name: 'a' } },
      { projected: { sources: [{ configMap: { name: 'a' } }] } },
      { persistentVolumeClaim: { claimName: 'a' } },
      { ephemeral: { volumeClaimTemplate: { spec: claim().spec } } },
      { csi: { driver: 'a' } },
      { glusterfs: { endpoints: 'a', path: 'a' } },
      { azureFile: { secretName: 'a', shareName: 'a' } },
      { emptyDir: {} },
    ].map(volume),
  ])
    await send('POST', `${pods}?dryRun=All`, body);

  const volumes = [
    { name: 't', projected: { sources: [{ serviceAccountToken: { audience: 'vault', path: 't' } }] } },
    { name: 'c', persistentVolumeClaim: { claimName: 'c' } },
    { name: 'd', csi: { driver: 'inline' } },
  ];
  await api.quiet.post('/apis/storage.k8s.io/v1/csidrivers', {
    metadata: { name: 'inline' },
    spec: { tokenRequests: [{ audience: 'driver' }] },
  });
  await api.quiet.post(api.path('v1', 'persistentvolumeclaims'), claim('c'));
  const reference = async (body) => ({
    apiVersion: 'v1',
    kind: 'Pod',
    name: body.metadata.name,
    uid: (await api.quiet.post(pods, body)).body.metadata.uid,
  });
  const mine = await reference(pod('mine', 'e', { volumes }));
  const theirs = await reference(pod('theirs', 'f'));
  await grant(api, server, 'system:node:e', [rule('request-serviceaccounts-token-audience', '', 'granted')]);
  const token = api.path('v1', 'serviceaccounts', 'default', 'token');
  for (const boundObjectRef of [undefined, { ...mine, uid: '' }, { ...mine, uid: 'other' }, theirs, mine])
    await send('POST', token, { spec: { boundObjectRef } });
  for (const audiences of [['vault'], ['driver'], ['granted'], ['other'], ['vault', 'driver']])
    await send('POST', token, { spec: { boundObjectRef: mine, audiences } });
  const plain = await reference(pod('plain', 'e'));
  await caughtUp(server);
  for (const audience of ['granted', 'other'])
    await send('POST', token, { spec: { boundObjectRef: plain, audiences: [audience] } });
  await merge(api.path('v1', 'persistentvolumeclaims', 'c', 'status'), { status: { capacity: { storage: '2' } } });
  const { status, body } = await api.quiet.patch(
    api.path('v1', 'persistentvolumeclaims', 'c', 'status'),
    'merge',
    { status: { phase: 'Lost' } },
    asNode('e'),
  );
  // Upstream goes on to print a difference of its internal types.
  api.note('claim phase', [status, body.message.split(':', 2)]);
  await merge(`${pods}/mine/status`, { metadata: { labels: { a: 'b' } } });
  await merge(`${pods}/mine/status`, { status: { resourceClaimStatuses: [{ name: 'a' }] } });
  for (const name of ['theirs', 'mine']) {
    await merge(`${pods}/${name}/status`, { status: { message: 'a' } });
    await send('POST', `${pods}/${name}/eviction?dryRun=All`, {
      apiVersion: 'policy/v1',
      kind: 'Eviction',
      metadata: { name },
    });
    await send('DELETE', `${pods}/${name}`);
  }
});
