import type { Input, KubeObject } from '../api/object.ts';
import type { Client } from '../client/client.ts';
import { SYSTEM_CLASSES } from '../resources/scheduling/system-classes.ts';
import { ensureKubernetesService, type ServiceNetwork } from './kubernetes-service.ts';

const SYSTEM_NAMESPACES = ['default', 'kube-node-lease', 'kube-public', 'kube-system'];

async function ensure(client: Client, object: Input<KubeObject> & { apiVersion: string; kind: string }): Promise<void> {
  const resource = client.resource(object.apiVersion, object.kind);
  if (!(await resource.find(object.metadata ?? {}))) await resource.create(object);
}

/** Creates the objects that every API server starts with, where they are missing. */
export async function bootstrap(client: Client, network: ServiceNetwork): Promise<void> {
  const namespaces = SYSTEM_NAMESPACES.map((name) => ({ apiVersion: 'v1', kind: 'Namespace', metadata: { name } }));
  const classes = SYSTEM_CLASSES.map((each) => ({
    ...each,
    apiVersion: 'scheduling.k8s.io/v1',
    kind: 'PriorityClass',
  }));
  const basics = Promise.all([...namespaces, ...classes].map((object) => ensure(client, object)));
  await ensureKubernetesService(client, network, basics);
}
