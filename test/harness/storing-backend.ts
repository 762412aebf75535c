import https from 'node:https';
import { afterAll } from 'vitest';
import { readAccess } from '../../src/client/http/access.ts';
import { assembleCluster } from '../../src/cluster/assemble.ts';

/** Makes an `extensionServer` store objects, by passing its requests to a bare API server that has a CRD. */
export async function storingBackend(extension) {
  const inner = await assembleCluster({ apiOnly: true });
  afterAll(() => inner.stop());
  const { ca, cert, key } = readAccess(inner.kubeconfig);
  const open = new Set();

  function pass(incoming, outgoing) {
    const { method, url, headers } = incoming;
    const kept = Object.entries(headers).filter(([name]) => /^(accept$|content-|transfer-)/.test(name));
    const request = https.request(`${inner.url}${url}`, { ca, cert, key, method, headers: Object.fromEntries(kept) });
    request.on('error', () => outgoing.destroy());
    request.on('response', (response) => {
      outgoing.writeHead(response.statusCode, response.headers).flushHeaders();
      response.on('error', () => outgoing.destroy()).pipe(outgoing);
    });
    open.add(outgoing);
    outgoing.on('close', () => open.delete(outgoing) && request.destroy());
    incoming.pipe(request);
  }

  /** Serves Things in a group, with none in `namespace` yet. `things` reaches them behind the aggregator's back. */
  return async function serveThings(group, namespace) {
    const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
    const versions = [{ name: 'v1', served: true, storage: true, schema }];
    await inner.client.resource('apiextensions.k8s.io/v1', 'CustomResourceDefinition').apply({
      metadata: { name: `things.${group}` },
      spec: { group, scope: 'Namespaced', names: { plural: 'things', kind: 'Thing' }, versions },
    });
    await inner.client.resource('v1', 'Namespace').apply({ metadata: { name: namespace } });
    const things = inner.client.resource(`${group}/v1`, 'Thing');
    for (const { metadata } of (await things.list({ namespace })).items) {
      await things.patch(metadata, { metadata: { finalizers: null } });
      await things.deleteCollection({ namespace, fieldSelector: `metadata.name=${metadata.name}` });
    }
    const verbs = ['create', 'delete', 'deletecollection', 'get', 'list', 'patch', 'update', 'watch'];
    const resources = [{ name: 'things', singularName: 'thing', namespaced: true, kind: 'Thing', verbs }];
    const root = `/apis/${group}/v1`;
    const up = () => {
      extension.documents.set(root, { kind: 'APIResourceList', groupVersion: `${group}/v1`, resources });
      return extension.serve(group, pass);
    };
    const down = () => {
      extension.documents.delete(root);
      extension.serve(group);
      for (const outgoing of open) outgoing.destroy();
    };
    return { apiService: up(), things, up, down };
  };
}
