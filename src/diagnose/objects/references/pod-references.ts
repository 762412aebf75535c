// Every object that a pod's spec names.
import type { Container, KeyToPath, PodSpec, Volume } from '../../../api/generated/core-v1.ts';
import { containersAt } from '../workloads.ts';

export interface PodReference {
  apiVersion: string;
  kind: string;
  name: string;
  /** Within the spec. */
  field: string;
  /** The keys that it must have, each with the field that names it. */
  keys?: { key: string; field: string }[];
  optional?: boolean | null;
  isClusterScoped?: boolean;
  /** It is of a volume that no container mounts, which a kubelet passes over. */
  isUnused?: boolean;
}

const DRIVERS_WITH_SECRETS = ['cephfs', 'cinder', 'flexVolume', 'iscsi', 'rbd', 'scaleIO', 'storageos'] as const;

const named = (kind: string, name: string | undefined, field: string, more?: Partial<PodReference>): PodReference[] =>
  name ? [{ apiVersion: 'v1', kind, name, field, ...more }] : [];

function ofEnvironment({ env = [], envFrom = [] }: Container, at: string): PodReference[] {
  const whole = (kind: string, ref: { name?: string; optional?: boolean } | undefined, field: string) =>
    named(kind, ref?.name, `${field}.name`, { optional: ref?.optional });
  const one = (kind: string, ref: { name?: string; key: string; optional?: boolean } | undefined, field: string) =>
    named(kind, ref?.name, `${field}.name`, {
      optional: ref?.optional,
      keys: ref && [{ key: ref.key, field: `${field}.key` }],
    });
  return [
    ...envFrom.flatMap(({ configMapRef, secretRef }, index) => [
      ...whole('ConfigMap', configMapRef, `${at}.envFrom[${index}].configMapRef`),
      ...whole('Secret', secretRef, `${at}.envFrom[${index}].secretRef`),
    ]),
    ...env.flatMap(({ valueFrom }, index) => [
      ...one('ConfigMap', valueFrom?.configMapKeyRef, `${at}.env[${index}].valueFrom.configMapKeyRef`),
      ...one('Secret', valueFrom?.secretKeyRef, `${at}.env[${index}].valueFrom.secretKeyRef`),
    ]),
  ];
}

/** `subPaths` are those that it is mounted with. One that is no key gives the container an empty folder. */
function ofVolume(volume: Volume, at: string, subPaths: NonNullable<PodReference['keys']>): PodReference[] {
  const files = (
    kind: string,
    source: { name?: string; secretName?: string; items?: KeyToPath[]; optional?: boolean } | undefined,
    field: string,
    mounted: typeof subPaths = [],
  ) =>
    named(kind, source?.secretName ?? source?.name, `${field}.${source?.secretName ? 'secretName' : 'name'}`, {
      optional: source?.optional,
      keys: source?.items?.map(({ key }, index) => ({ key, field: `${field}.items[${index}].key` })) ?? mounted,
    });
  return [
    ...files('ConfigMap', volume.configMap, `${at}.configMap`, subPaths),
    ...files('Secret', volume.secret, `${at}.secret`, subPaths),
    ...(volume.projected?.sources ?? []).flatMap(({ configMap, secret }, index) => [
      ...files('ConfigMap', configMap, `${at}.projected.sources[${index}].configMap`),
      ...files('Secret', secret, `${at}.projected.sources[${index}].secret`),
    ]),
    ...named('PersistentVolumeClaim', volume.persistentVolumeClaim?.claimName, `${at}.persistentVolumeClaim.claimName`),
    ...named('Secret', volume.csi?.nodePublishSecretRef?.name, `${at}.csi.nodePublishSecretRef.name`),
    ...named('Secret', volume.azureFile?.secretName, `${at}.azureFile.secretName`),
    ...DRIVERS_WITH_SECRETS.flatMap((driver) =>
      named('Secret', volume[driver]?.secretRef?.name, `${at}.${driver}.secretRef.name`),
    ),
  ];
}

function ofVolumes(spec: PodSpec): PodReference[] {
  const mounts = containersAt(spec).flatMap(({ container, at }) =>
    (container.volumeMounts ?? []).map(({ name, subPath }, index) => ({
      name,
      key: subPath?.replace(/^\.(\/|$)/, ''),
      field: `${at}.volumeMounts[${index}].subPath`,
    })),
  );
  return (spec.volumes ?? []).flatMap((volume, index) => {
    // Every pod is given this one, and a cluster may run without the controller that publishes what it needs.
    if (volume.name.startsWith('kube-api-access-')) return [];
    const own = mounts.filter(({ name }) => name === volume.name);
    const subPaths = own.flatMap(({ key, field }) => (key ? { key, field } : []));
    // The scheduler waits for a claim whether or not it is mounted.
    const isUnused = own.length === 0 && !volume.persistentVolumeClaim;
    return ofVolume(volume, `volumes[${index}]`, subPaths).map((each) => ({ ...each, isUnused }));
  });
}

export function podReferences(spec: PodSpec): PodReference[] {
  const global = (apiVersion: string): Partial<PodReference> => ({ apiVersion, isClusterScoped: true });
  const devices = { apiVersion: 'resource.k8s.io/v1' };
  return [
    ...named('ServiceAccount', spec.serviceAccountName ?? spec.serviceAccount, 'serviceAccountName'),
    ...named('PriorityClass', spec.priorityClassName, 'priorityClassName', global('scheduling.k8s.io/v1')),
    ...named('RuntimeClass', spec.runtimeClassName, 'runtimeClassName', global('node.k8s.io/v1')),
    ...named('Node', spec.nodeName, 'nodeName', global('v1')),
    ...named('Service', spec.subdomain, 'subdomain'),
    ...containersAt(spec).flatMap(({ container, at }) => ofEnvironment(container, at)),
    ...ofVolumes(spec),
    ...(spec.imagePullSecrets ?? []).flatMap(({ name }, index) =>
      named('Secret', name, `imagePullSecrets[${index}].name`),
    ),
    ...(spec.resourceClaims ?? []).flatMap(({ resourceClaimName, resourceClaimTemplateName: template }, index) => [
      ...named('ResourceClaim', resourceClaimName, `resourceClaims[${index}].resourceClaimName`, devices),
      ...named('ResourceClaimTemplate', template, `resourceClaims[${index}].resourceClaimTemplateName`, devices),
    ]),
  ];
}
