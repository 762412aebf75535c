import type { Node } from '../api/generated/core-v1.ts';

export const zoneOf = (node: Node | undefined): string | undefined =>
  node?.metadata.labels?.['topology.kubernetes.io/zone'];
