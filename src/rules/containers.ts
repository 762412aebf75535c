import type { Container, Pod } from '../api/generated/core-v1.ts';

/** Init containers, then the main ones, then ephemeral ones. */
export const containersOf = ({ spec }: Pod): Container[] => [
  ...(spec.initContainers ?? []),
  ...(spec.containers ?? []),
  ...(spec.ephemeralContainers ?? []),
];

/** The name that a pod's containers know their host by. */
export const hostnameOf = ({ metadata, spec }: Pod): string =>
  (spec.hostname ?? metadata.name ?? '').slice(0, 63).replace(/[-.]+$/, '');

/** How a kubelet names a pod in its messages. */
export const describePod = ({ metadata }: Pod): string => `${metadata.name}_${metadata.namespace}(${metadata.uid})`;
