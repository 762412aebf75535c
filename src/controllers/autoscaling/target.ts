import type { Scale } from '../../api/generated/autoscaling-v1.ts';
import type { CrossVersionObjectReference } from '../../api/generated/autoscaling-v2.ts';
import type { Client, ServedResource } from '../../client/client.ts';

const groupOf = (apiVersion = ''): string => apiVersion.slice(0, Math.max(0, apiVersion.indexOf('/')));

/** A reference's version does not matter: any version of its group will do. */
export async function findKind(
  client: Client,
  { apiVersion, kind }: CrossVersionObjectReference,
): Promise<ServedResource & { group: string }> {
  const group = groupOf(apiVersion);
  const found = (await client.discover()).find((each) => each.kind === kind && groupOf(each.apiVersion) === group);
  if (!found) throw new Error(`no matches for kind "${kind}" in group "${group}"`);
  return { ...found, group };
}

export interface Target {
  scale: Scale;
  resize(replicas: number): Promise<unknown>;
}

export async function readTarget(
  client: Client,
  namespace: string,
  reference: CrossVersionObjectReference,
): Promise<Target> {
  const { apiVersion, kind } = await findKind(client, reference);
  const api = client.resource(apiVersion, kind).subresource<Scale>('scale');
  const where = { namespace, name: reference.name };
  const scale = await api.get(where);
  // With no resourceVersion, since the target's status may well have changed meanwhile.
  return { scale, resize: (replicas) => api.update(where, { metadata: where, spec: { replicas } }) };
}
