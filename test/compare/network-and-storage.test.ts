import { samples as networking } from '../differential/samples/networking.ts';
import { samples as storage } from '../differential/samples/storage.ts';
import { comparisons } from '../harness/compare.ts';
import { TABLE } from '../harness/session.ts';

const compare = comparisons(import.meta.filename);
const samples = [...networking, ...storage];
const NAMESPACED = /^(Service|Endpoint.*|Ingress|NetworkPolicy|.*Claim|.*Capacity)$/;

function collectionOf(api, { apiVersion, kind }) {
  const plural = `${kind.toLowerCase().replace(/y$/, 'ie').replace(/ss$/, 'sse').replace(/ts$/, 't')}s`;
  if (NAMESPACED.test(kind)) return api.path(apiVersion, plural);
  return `${apiVersion === 'v1' ? '/api' : '/apis'}/${apiVersion}/${plural}`;
}

/** Merge patches that are tried, as dry runs, on the sample of that kind and name. */
const CHANGES = {
  'Service balanced': [{ spec: { loadBalancerClass: '*' } }, { spec: { type: 'ClusterIP' } }],
  'ServiceCIDR single': [
    { spec: { cidrs: ['127.97.0.0/24', 'x'] } },
    { spec: { cidrs: ['127.97.0.0/24', '127.97.0.0/24'] } },
    { spec: { cidrs: null } },
  ],
  'EndpointSlice four': [{ addressType: 'IPv6' }, { endpoints: [{ addresses: ['2001:db8::1', '127.0.0.1'] }] }],
  'Ingress fallback': [{ spec: { defaultBackend: { resource: { apiGroup: null } } } }],
  'NetworkPolicy fence': [{ spec: { policyTypes: ['x'] } }],
  'PersistentVolume local': [{ spec: { local: { path: '/other' }, nodeAffinity: null } }],
  'PersistentVolumeClaim full': [
    { spec: { resources: { requests: { storage: '2Gi' } } } },
    { spec: { volumeAttributesClassName: null, volumeName: 'b' } },
  ],
  'StorageClass fast': [{ provisioner: 'a b', parameters: null }],
  'CSIDriver csi.example.com': [{ spec: { attachRequired: true, fsGroupPolicy: 'x' } }],
  'CSINode node': [{ spec: { drivers: [{ name: 'csi.example.com', nodeID: 'b' }] } }],
  'VolumeAttachment named': [{ spec: { nodeName: 'other' } }],
};

for (const kind of new Set(samples.map((sample) => sample.kind))) {
  compare(`${kind} is created, shown, changed and deleted`, async (api) => {
    const keep = (label, { status, warnings, body: { metadata, ...body } }) =>
      api.note(label, {
        status,
        warnings,
        generation: metadata.generation,
        finalizers: metadata.finalizers,
        ...(body.message ? { message: body.message } : { body }),
      });
    for (const sample of samples.filter((each) => each.kind === kind)) {
      const { name } = sample.metadata;
      const path = `${collectionOf(api, sample)}/${name}`;
      keep(`create ${name}`, await api.quiet.post(collectionOf(api, sample), sample));
      if (sample.status) keep('status', await api.quiet.patch(`${path}/status`, 'merge', { status: sample.status }));
      const { columnDefinitions, rows } = (await api.quiet.get(path, TABLE)).body;
      api.note('table', {
        columns: columnDefinitions.map((each) => `${each.name} ${each.type} ${each.format} ${each.priority}`).join(),
        cells: rows[0].cells.slice(0, columnDefinitions.length),
      });
      for (const change of CHANGES[`${kind} ${name}`] ?? [])
        keep(JSON.stringify(change), await api.quiet.patch(`${path}?dryRun=All`, 'merge', change));
      const unversioned = await api.quiet.put(`${path}?dryRun=All`, sample);
      const missing = await api.quiet.put(`${path}1?dryRun=All`, { ...sample, metadata: { name: `${name}1` } });
      const selected = await api.quiet.get(`${collectionOf(api, sample)}?fieldSelector=a=b`);
      api.note('outcomes', [
        unversioned.status,
        missing.status,
        selected.body.message,
        (await api.quiet.delete(path)).body.kind,
      ]);
    }
  });
}

compare('default classes are filled in, and only some claims may grow', async (api) => {
  const marked = (name, key) => ({ name, annotations: { [`${key}.kubernetes.io/is-default-class`]: 'true' } });
  await api.quiet.post('/apis/storage.k8s.io/v1/storageclasses', {
    metadata: marked('usual', 'storageclass'),
    provisioner: 'a',
    allowVolumeExpansion: true,
  });
  await api.quiet.post('/apis/networking.k8s.io/v1/ingressclasses', {
    metadata: marked('usual', 'ingressclass'),
    spec: { controller: 'a.b/c' },
  });
  await api.get('/apis/storage.k8s.io/v1/storageclasses/usual?includeObject=None', TABLE);
  // Upstream's plugins read from caches.
  await new Promise((resolve) => setTimeout(resolve, process.env.CORACLE_UPSTREAM ? 500 : 0));
  await api.post(api.path('networking.k8s.io/v1', 'ingresses'), {
    metadata: { name: 'a' },
    spec: { defaultBackend: { service: { name: 'a', port: { number: 1 } } } },
  });
  const claims = api.path('v1', 'persistentvolumeclaims');
  const resources = (storage) => ({ requests: { storage } });
  for (const [name, storageClassName] of [['usual'], ['none', '']]) {
    await api.post(claims, {
      metadata: { name },
      spec: { storageClassName, accessModes: ['ReadWriteOnce'], resources: resources('1Gi') },
    });
    await api.quiet.patch(`${claims}/${name}/status`, 'merge', { status: { phase: 'Bound' } });
    await api.patch(`${claims}/${name}`, 'merge', { spec: { resources: resources('2Gi') } });
  }
});
