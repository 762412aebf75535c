import type { PriorityClass } from '../../api/generated/scheduling-v1.ts';

const systemClass = (name: string, value: number, description: string): PriorityClass => ({
  apiVersion: 'scheduling.k8s.io/v1',
  kind: 'PriorityClass',
  metadata: { name },
  value,
  description,
});

/** The priority classes that every cluster has. */
export const SYSTEM_CLASSES: readonly PriorityClass[] = [
  systemClass('system-node-critical', 2_000_001_000, 'For system pods that their node cannot do without.'),
  systemClass('system-cluster-critical', 2_000_000_000, 'For system pods that the cluster needs, on any node.'),
];
