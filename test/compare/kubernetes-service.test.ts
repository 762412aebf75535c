import { comparisons } from '../harness/compare.ts';

// The address is only written down: nothing dials it.
const compare = comparisons(import.meta.filename, {
  apiserverFlags: ['--advertise-address=192.0.2.1', '--endpoint-reconciler-type=lease'],
  settings: { advertiseAddress: '192.0.2.1', publishesEndpoints: true },
});
const SERVICE = '/api/v1/namespaces/default/services/kubernetes';
const ENDPOINTS = '/api/v1/namespaces/default/endpoints/kubernetes';
const SLICE = '/apis/discovery.k8s.io/v1/namespaces/default/endpointslices/kubernetes';
const exists = (_, status) => status === 200;

compare('the kubernetes Service has endpoints, and all three are made again', async (api) => {
  const noteAll = async () => {
    const { targetPort } = (await api.later(SERVICE, exists)).spec.ports[0];
    for (const path of [ENDPOINTS, SLICE]) {
      const { uid, resourceVersion, creationTimestamp, ...metadata } = (await api.later(path, exists)).metadata;
      const object = JSON.stringify({ ...(await api.quiet.get(path)).body, metadata });
      api.note(path, JSON.parse(object.replaceAll(`"port":${targetPort}`, '"port":"its own"')));
    }
  };
  await noteAll();
  for (const path of [SLICE, SERVICE]) await api.quiet.delete(path);
  await noteAll();
});
