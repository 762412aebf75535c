import type { Container, Pod } from '../api/generated/core-v1.ts';

export const DOMAIN = 'cluster.local';

/** Init containers, then the main ones, then ephemeral ones. */
export const containersOf = ({ spec }: Pick<Pod, 'spec'>): Container[] => [
  ...(spec.initContainers ?? []),
  ...(spec.containers ?? []),
  ...(spec.ephemeralContainers ?? []),
];

/** The first label of a pod's own name. */
export const hostnameOf = ({ metadata, spec }: Pod): string =>
  spec.hostnameOverride ?? (spec.hostname ?? metadata.name ?? '').slice(0, 63).replace(/[-.]+$/, '');

/** With its domain, if it has a subdomain. */
export const fullHostnameOf = (pod: Pod): string =>
  pod.spec.subdomain && !pod.spec.hostnameOverride
    ? `${hostnameOf(pod)}.${pod.spec.subdomain}.${pod.metadata.namespace}.svc.${DOMAIN}`
    : hostnameOf(pod);

/** The name that a pod's containers know their host by. */
export const kernelHostnameOf = (pod: Pod): string =>
  pod.spec.setHostnameAsFQDN ? fullHostnameOf(pod) : hostnameOf(pod);

/** How a kubelet names a pod in its messages. */
export const describePod = ({ metadata }: Pod): string => `${metadata.name}_${metadata.namespace}(${metadata.uid})`;
