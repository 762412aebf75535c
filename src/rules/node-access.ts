// What a node's credentials reach, which the Node authorizer and the NodeRestriction plugin must agree on.
import type { PersistentVolume, Pod, Volume } from '../api/generated/core-v1.ts';
import { keyOf, type User } from '../api/object.ts';

export const NODE_LEASE_NAMESPACE = 'kube-node-lease';
export const MIRROR_ANNOTATION = 'kubernetes.io/config.mirror';

export const isMirrorPod = ({ metadata }: Pod): boolean => metadata.annotations?.[MIRROR_ANNOTATION] !== undefined;
const NODE_PREFIX = 'system:node:';

/** The name of the node that a user is, or undefined for any other user. */
export const nodeNameOf = ({ name, groups }: User): string | undefined =>
  name.startsWith(NODE_PREFIX) && groups.includes('system:nodes') ? name.slice(NODE_PREFIX.length) : undefined;

const present = (names: readonly (string | undefined)[]): string[] => names.filter((name) => name) as string[];

const SECRET_SOURCES = ['cephfs', 'cinder', 'flexVolume', 'iscsi', 'rbd', 'scaleIO', 'storageos'] as const;

const secretsOfVolume = (volume: Volume): (string | undefined)[] => [
  volume.secret?.secretName,
  volume.azureFile?.secretName,
  volume.csi?.nodePublishSecretRef?.name,
  ...SECRET_SOURCES.map((source) => volume[source]?.secretRef?.name),
];

/** The names of the objects in its own namespace that a pod needs, by resource. */
export function podReferences({ metadata, spec, status }: Pod) {
  const { volumes = [], initContainers = [], ephemeralContainers = [], imagePullSecrets = [] } = spec;
  const containers = [...initContainers, ...(spec.containers ?? []), ...ephemeralContainers];
  const variables = containers.flatMap(({ env = [] }) => env.map(({ valueFrom }) => valueFrom));
  const wholesale = containers.flatMap(({ envFrom = [] }) => envFrom);
  const projections = volumes.flatMap(({ projected }) => projected?.sources ?? []);
  const generatedClaim = (name: string): string | undefined =>
    status.resourceClaimStatuses?.find((each) => each.name === name)?.resourceClaimName;
  return {
    serviceaccounts: present([spec.serviceAccountName]),
    secrets: present([
      ...imagePullSecrets.map(({ name }) => name),
      ...variables.map((source) => source?.secretKeyRef?.name),
      ...wholesale.map(({ secretRef }) => secretRef?.name),
      ...projections.map(({ secret }) => secret?.name),
      ...volumes.flatMap(secretsOfVolume),
    ]),
    configmaps: present([
      ...variables.map((source) => source?.configMapKeyRef?.name),
      ...wholesale.map(({ configMapRef }) => configMapRef?.name),
      ...[...projections, ...volumes].map(({ configMap }) => configMap?.name),
    ]),
    resourceclaims: present([
      ...(spec.resourceClaims ?? []).map(({ name, resourceClaimName }) => resourceClaimName ?? generatedClaim(name)),
      status.extendedResourceClaimStatus?.resourceClaimName,
    ]),
    persistentvolumeclaims: present(
      volumes.map(({ name, persistentVolumeClaim, ephemeral }) =>
        ephemeral ? `${metadata.name}-${name}` : persistentVolumeClaim?.claimName,
      ),
    ),
  };
}

/** The keys of the Secrets that a node needs in order to mount a volume. */
export function volumeSecrets({ spec }: PersistentVolume): string[] {
  const { azureFile, csi, claimRef } = spec;
  const references = [
    azureFile && { name: azureFile.secretName, namespace: azureFile.secretNamespace },
    csi?.nodePublishSecretRef,
    csi?.nodeStageSecretRef,
    csi?.nodeExpandSecretRef,
    ...SECRET_SOURCES.map((source) => spec[source]?.secretRef),
  ];
  return references.flatMap((each) =>
    each?.name ? keyOf({ name: each.name, namespace: each.namespace || claimRef?.namespace }) : [],
  );
}
