import type { Pod, Volume } from '../../api/generated/core-v1.ts';
import { quote } from '../../api/go-format.ts';
import { deepEqual, own } from '../../base/json.ts';
import type { AdmissionRequest } from '../../registry/admission.ts';
import { MIRROR_ANNOTATION, podReferences } from '../../rules/node-access.ts';
import type { Restriction } from './restriction.ts';

/** The API objects behind the volumes that name no Secret or ConfigMap. */
const VOLUME_NEEDS: [resource: string, (volume: Volume) => unknown][] = [
  ['csidrivers (via CSI volumes)', ({ csi }) => csi],
  ['endpoints (via glusterFS volumes)', ({ glusterfs }) => glusterfs],
  ['persistentvolumeclaims', ({ persistentVolumeClaim }) => persistentVolumeClaim],
  ['persistentvolumeclaims (via ephemeral volumes)', ({ ephemeral }) => ephemeral],
  [
    'serviceaccounts (via projected volumes)',
    ({ projected }) => projected?.sources?.some((each) => each.serviceAccountToken),
  ],
];

function referencedResource(pod: Pod): string | undefined {
  const references = podReferences(pod);
  const named = (['serviceaccounts', 'secrets', 'configmaps'] as const).find((plural) => references[plural].length);
  if (named || pod.spec.resourceClaims) return named ?? 'resourceclaims';
  return pod.spec.volumes?.flatMap((volume) => VOLUME_NEEDS.filter(([, needs]) => needs(volume)))[0]?.[0];
}

const createMirror: Restriction = async ({ object, context }, node) => {
  const pod = object as Pod;
  const only = `node ${quote(node)} can only create`;
  const [owner, another] = pod.metadata.ownerReferences ?? [];
  if (own(pod.metadata.annotations, MIRROR_ANNOTATION) === undefined)
    return `pod does not have "${MIRROR_ANNOTATION}" annotation, ${only} mirror pods`;
  if (pod.spec.nodeName !== node) return `${only} pods with spec.nodeName set to itself`;
  if (another) return `${only} pods with a single owner reference set to itself`;
  if (owner?.apiVersion !== 'v1' || owner.kind !== 'Node' || owner.name !== node)
    return `${only} pods with an owner reference set to itself`;
  if (!owner.controller) return `${only} pods with a controller owner reference set to itself`;
  if (owner.blockOwnerDeletion) return `node ${quote(node)} must not set blockOwnerDeletion on an owner reference`;
  const { uid } = (await context.client.resource('v1', 'Node').get({ name: node })).metadata;
  if (owner.uid !== uid) return `node ${node} UID mismatch: expected ${owner.uid} got ${uid}`;
  const resource = referencedResource(pod);
  return resource && `node ${quote(node)} can not create pods that reference ${resource}`;
};

const updateStatus: Restriction = ({ object, oldObject }, node) => {
  const pod = object as Pod;
  const old = oldObject as Pod;
  const who = `node ${quote(node)}`;
  if (old.spec.nodeName !== node) return `${who} can only update pod status for pods with spec.nodeName set to itself`;
  if (!deepEqual(pod.metadata.labels, old.metadata.labels)) return `${who} cannot update labels through pod status`;
  if (!deepEqual(pod.status.resourceClaimStatuses, old.status.resourceClaimStatuses))
    return `${who} cannot update resource claim statues`;
  if (!deepEqual(pod.status.extendedResourceClaimStatus, old.status.extendedResourceClaimStatus))
    return `${who} cannot update extended resource claim status`;
  return undefined;
};

async function isOn(
  { name, oldObject, context: { client, namespace } }: AdmissionRequest,
  node: string,
): Promise<boolean> {
  const pod = (oldObject as Pod | undefined) ?? (await client.resource('v1', 'Pod').get({ namespace, name }));
  return pod.spec.nodeName === node;
}

export const pods: Restriction = async (request, node) => {
  const { operation, subresource } = request;
  if (subresource === 'status') return updateStatus(request, node);
  if (subresource === 'eviction')
    return (await isOn(request, node))
      ? undefined
      : `node ${node} can only evict pods with spec.nodeName set to itself`;
  if (subresource) return `unexpected pod subresource ${quote(subresource)}, only 'status' and 'eviction' are allowed`;
  if (operation === 'CREATE') return createMirror(request, node);
  if (operation !== 'DELETE')
    return `unexpected operation "${operation}", node ${quote(node)} can only create and delete mirror pods`;
  return (await isOn(request, node))
    ? undefined
    : `node ${quote(node)} can only delete pods with spec.nodeName set to itself`;
};
