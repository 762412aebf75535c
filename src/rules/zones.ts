import type { Node } from '../api/generated/core-v1.ts';

export const ZONE_LABEL = 'topology.kubernetes.io/zone';

export const zoneOf = (node: Node | undefined): string | undefined => node?.metadata.labels?.[ZONE_LABEL];
