import type { TokenRequest } from '../../api/generated/authentication-v1.ts';
import type { Pod, Volume } from '../../api/generated/core-v1.ts';
import { quote } from '../../api/go-format.ts';
import type { Client } from '../../client/client.ts';
import { permitted } from '../permitted.ts';
import type { Restriction } from './restriction.ts';

async function driverOf(client: Client, { metadata }: Pod, volume: Volume): Promise<string | undefined> {
  const name = volume.ephemeral ? `${metadata.name}-${volume.name}` : volume.persistentVolumeClaim?.claimName;
  if (!name) return volume.csi?.driver;
  const claim = await client.resource('v1', 'PersistentVolumeClaim').find({ namespace: metadata.namespace, name });
  const bound = claim?.spec.volumeName;
  return bound && (await client.resource('v1', 'PersistentVolume').find({ name: bound }))?.spec.csi?.driver;
}

/** Whether the pod projects a token for this audience, or has a volume whose CSI driver asks for one. */
async function needsAudience(client: Client, pod: Pod, audience: string): Promise<boolean> {
  for (const volume of pod.spec.volumes ?? []) {
    const name = await driverOf(client, pod, volume);
    const driver = name ? await client.resource('storage.k8s.io/v1', 'CSIDriver').find({ name }) : undefined;
    const projected = volume.projected?.sources?.flatMap(({ serviceAccountToken }) => serviceAccountToken ?? []);
    if ((projected ?? driver?.spec.tokenRequests)?.some((each) => (each.audience ?? '') === audience)) return true;
  }
  return false;
}

/** A node gets only the tokens that one of its pods needs. */
export const tokens: Restriction = async (request, node) => {
  if (request.subresource !== 'token') return undefined;
  const { client, namespace, user } = request.context;
  const { boundObjectRef, audiences } = (request.object as TokenRequest).spec;
  const { apiVersion, kind, name, uid } = boundObjectRef ?? {};
  if (apiVersion !== 'v1' || kind !== 'Pod' || !name) return 'node requested token not bound to a pod';
  if (!uid) return 'node requested token with a pod binding without a uid';
  const pod = await client.resource('v1', 'Pod').get({ namespace, name });
  if (uid !== pod.metadata.uid)
    return `the UID in the bound object reference (${uid}) does not match the UID in record (${pod.metadata.uid}). The object might have been deleted and then recreated`;
  if (pod.spec.nodeName !== node) return 'node requested token bound to a pod scheduled on a different node';

  const [audience = '', another] = audiences ?? [];
  if (another !== undefined) return 'node may only request 0 or 1 audiences';
  if (await needsAudience(client, pod, audience)) return undefined;
  const action = { verb: 'request-serviceaccounts-token-audience', plural: audience, namespace, name: request.name };
  if (permitted(request, action).allowed) return undefined;
  return `audience ${quote(audience)} not found in pod spec volume, ${user.name} is not authorized to request tokens for this audience`;
};
