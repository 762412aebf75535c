// The servers that controller sequences are played on.
import { KINDS, pathOf } from './kinds.ts';

const definition = (kindName) => ({
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  metadata: { name: `${KINDS[kindName].plural}.example.com` },
  spec: {
    group: 'example.com',
    names: { kind: kindName, plural: KINDS[kindName].plural },
    scope: KINDS[kindName].namespaced ? 'Namespaced' : 'Cluster',
    versions: ['v1', 'v1beta1', 'v1alpha1'].map((name) => ({
      name,
      served: name !== 'v1alpha1',
      storage: name === 'v1',
      schema: { openAPIV3Schema: { type: 'object' } },
    })),
  },
});

const definitions = ['Widget', 'Gadget'].map(definition);

export const servers = {
  controllers: true,
  nodes: 2,
  addOns: ['local-provisioner-controller'],
  definitions,
  managerFlags: ['--leader-elect=false', '--concurrent-namespace-syncs=32'],
};

export async function install(api) {
  // Upstream has had them from its start, and says so.
  for (const each of definitions) await api.quiet.post('/apis/apiextensions.k8s.io/v1/customresourcedefinitions', each);
  for (const { spec } of definitions)
    await api.until(`${pathOf(api, spec.names.kind)}?resourceVersion=0`, (_, status) => status === 200);
  // Many sequences share the nodes, and none must find them full.
  for (const { metadata } of (await api.quiet.get('/api/v1/nodes')).body.items)
    await api.quiet.patch(`/api/v1/nodes/${metadata.name}/status`, 'merge', { status: { capacity: { pods: '250' } } });
}
