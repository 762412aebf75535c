import type { TokenRequest } from '../../api/generated/authentication-v1.ts';
import type { Pod, Volume } from '../../api/generated/core-v1.ts';
import type { TokenRequest as DriverToken } from '../../api/generated/storage-v1.ts';
import { aggregate, quote } from '../../api/go-format.ts';
import type { Client } from '../../client/client.ts';
import { permitted } from '../permitted.ts';
import type { Restriction } from './restriction.ts';

/** The tokens that a volume needs, or the name of what is missing for that to be known. */
async function tokensOf(client: Client, { metadata }: Pod, volume: Volume): Promise<Partial<DriverToken>[] | string> {
  const name = volume.ephemeral ? `${metadata.name}-${volume.name}` : volume.persistentVolumeClaim?.claimName;
  let driverName = volume.csi?.driver;
  if (name) {
    const claim = await client.resource('v1', 'PersistentVolumeClaim').find({ namespace: metadata.namespace, name });
    if (!claim) return `persistentvolumeclaim ${quote(name)}`;
    const { volumeName = '' } = claim.spec;
    const bound = volumeName && (await client.resource('v1', 'PersistentVolume').find({ name: volumeName }));
    if (!bound) return `persistentvolume ${quote(volumeName)}`;
    driverName = bound.spec.csi?.driver;
  }
  if (!driverName)
    return volume.projected?.sources?.flatMap(({ serviceAccountToken }) => serviceAccountToken ?? []) ?? [];
  const driver = await client.resource('storage.k8s.io/v1', 'CSIDriver').find({ name: driverName });
  return driver ? (driver.spec.tokenRequests ?? []) : `csidriver.storage.k8s.io ${quote(driverName)}`;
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
    return `the UID in the bound object reference (${uid}) does not match the UID in record. The object might have been deleted and then recreated`;
  if (pod.spec.nodeName !== node) return 'node requested token bound to a pod scheduled on a different node';

  if (!request.context.release.gates.ServiceAccountNodeAudienceRestriction) return undefined;
  const [audience = '', another] = audiences ?? [];
  if (another !== undefined) return 'node may only request 0 or 1 audiences';
  const needs = (await Promise.all((pod.spec.volumes ?? []).map((volume) => tokensOf(client, pod, volume)))).flat();
  if (needs.some((need) => typeof need !== 'string' && (need.audience ?? '') === audience)) return undefined;
  const missing = needs.flatMap((need) => (typeof need === 'string' ? `${need} not found` : []));
  if (missing.length) return `error validating audience ${quote(audience)}: ${aggregate(missing)}`;
  const action = { verb: 'request-serviceaccounts-token-audience', plural: audience, namespace, name: request.name };
  if (permitted(request, action).allowed) return undefined;
  return `audience ${quote(audience)} not found in pod spec volume, ${user.name} is not authorized to request tokens for this audience`;
};
