import type { Container, Pod } from '../api/generated/core-v1.ts';

/** Init containers, then the main ones, then ephemeral ones. */
export const containersOf = ({ spec }: Pod): Container[] => [
  ...(spec.initContainers ?? []),
  ...(spec.containers ?? []),
  ...(spec.ephemeralContainers ?? []),
];
