// The objects that every namespace has.
import type { KubeObject } from '../../api/object.ts';
import { deepEqual } from '../../base/json.ts';
import type { Collection } from '../../client/collection.ts';
import { type Controller, type ControllerContext, on, type Reconciler } from '../../client/controller.ts';

/** Calls `ensure` for each live namespace, and again whenever its object of that name changes. */
function inEachNamespace<T extends KubeObject>(
  context: ControllerContext,
  objects: Collection<T>,
  name: string,
  ensure: (metadata: { name: string; namespace: string }, existing?: T) => Promise<unknown>,
): Reconciler {
  const namespaces = context.collection('v1', 'Namespace');
  return {
    triggers: [
      on(namespaces),
      on(objects, ({ object: { metadata } }) => (metadata.name === name ? [metadata.namespace ?? ''] : [])),
    ],
    async reconcile(namespace) {
      if (namespaces.cache.get(namespace)?.status.phase !== 'Active') return;
      await ensure({ name, namespace }, objects.cache.get(`${namespace}/${name}`));
    },
  };
}

export const serviceAccountController: Controller = {
  name: 'serviceaccount-controller',
  setUp(context) {
    const accounts = context.collection('v1', 'ServiceAccount');
    return inEachNamespace(context, accounts, 'default', async (metadata, existing) => {
      if (!existing) await accounts.create({ metadata });
    });
  },
};

const DESCRIPTION = 'kubernetes.io/description';
const PURPOSE = 'The certificate authorities with which a pod can verify the API server at its in-cluster addresses.';

export const rootCaPublisher: Controller = {
  name: 'root-ca-certificate-publisher-controller',
  setUp(context) {
    const configMaps = context.collection('v1', 'ConfigMap');
    return inEachNamespace(context, configMaps, 'kube-root-ca.crt', async (metadata, existing) => {
      if (!context.rootCa) return;
      const data = { 'ca.crt': context.rootCa };
      if (existing?.metadata.annotations?.[DESCRIPTION] && deepEqual(existing.data, data)) return;
      const annotations = { ...existing?.metadata.annotations, [DESCRIPTION]: PURPOSE };
      const wanted = { ...existing, metadata: { ...metadata, ...existing?.metadata, annotations }, data };
      await (existing ? configMaps.update(wanted) : configMaps.create(wanted));
    });
  },
};
