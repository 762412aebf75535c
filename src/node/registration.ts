import type { Node, Taint } from '../api/generated/core-v1.ts';
import { hasLabels } from '../api/label-selector.ts';
import { Collection } from '../client/collection.ts';
import type { ControllerContext } from '../client/controller.ts';
import { controllerAccount, SIMULATOR } from '../client/identity.ts';
import type { PoolMember } from '../rules/node-pools.ts';
import { inPool, isInPool, moveToPool } from './pool-member.ts';

export interface Registration {
  member?: PoolMember;
  /** A user made the Node, which is never made again, and keeps the labels that it was given. */
  isRequested?: boolean;
  /** For when no node-lifecycle-controller runs to lift the taint that a new Node is given. */
  untaintsItself?: boolean;
}

export const isNotReady = ({ key, effect }: Taint): boolean =>
  key === 'node.kubernetes.io/not-ready' && effect === 'NoSchedule';

/** Creates the Node, or brings the one that is there up to date. */
export async function register(
  { collection, clientFor, events }: ControllerContext,
  wanted: Node,
  { member, isRequested, untaintsItself }: Registration,
): Promise<void> {
  const { name = '' } = wanted.metadata;
  const nodes = collection('v1', 'Node');
  const asSimulator = (): Collection<Node> => new Collection(nodes.cache, clientFor(SIMULATOR).resource('v1', 'Node'));
  const existing = nodes.cache.get(name);
  if (existing && !isRequested && !isInPool(existing, member)) await moveToPool(asSimulator(), name, member);
  if (!existing && !isRequested) await (member ? asSimulator().create(inPool(wanted, member)) : nodes.create(wanted));
  const node = nodes.cache.get(name);
  if (!node) return;
  const labels = { ...wanted.metadata.labels, ...(isRequested && node.metadata.labels) };
  if (!hasLabels(labels, node.metadata.labels)) await nodes.patch(node, { metadata: { ...wanted.metadata, labels } });
  if (untaintsItself && node.spec.taints?.some(isNotReady))
    await clientFor(controllerAccount('node-controller'))
      .resource('v1', 'Node')
      .patch({ name }, { spec: { taints: node.spec.taints.filter((taint) => !isNotReady(taint)) } });
  // A kubelet gives its node's name as the uid, and kubectl looks for that.
  events.normal({ kind: 'Node', name, uid: name }, 'Starting', 'Starting kubelet.');
}
