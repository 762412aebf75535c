// Objects whose deletion does not end.
import type { Pod } from '../../../api/generated/core-v1.ts';
import { keyOf } from '../../../api/object.ts';
import { isObject } from '../../../base/json.ts';
import { perObject } from '../../../base/lazy.ts';
import { isPodTerminal } from '../../../rules/pod-status.ts';
import { CLAIM_PROTECTION, claimKeysOf, VOLUME_PROTECTION } from '../../../rules/volumes.ts';
import type { Finding } from '../../finding.ts';
import { allows, grantsIn, RBAC } from '../grants.ts';
import type { Inventory } from '../inventory.ts';
import { type Item, isCustom, MINUTE, timeOf } from '../item.ts';
import { deletedAt } from '../times.ts';
import type { Fault, Verdict } from '../verdict.ts';
import type { NodeTroubles } from './nodes.ts';

export const CLEANING_MS = MINUTE;
/** Kubernetes' own finalizers wait for other objects, which may have long grace periods. */
export const WAITING_MS = 5 * MINUTE;
const BUILT_IN =
  /^(foregroundDeletion|orphan|((batch|service|networking|resource)\.)?(kubernetes|k8s)\.io\/.*|.*\.apiextensions\.k8s\.io)$/;
const field = 'metadata.finalizers';

/** Whether there is any sign of a controller that looks after the object. With none, waiting longer shows no more. */
function mayHaveController(inventory: Inventory, item: Item, finalizer: string): boolean {
  const { kind, metadata, status } = item.object as Item['object'] & { status?: unknown };
  if (!inventory.isWhole(item, { apiVersion: RBAC, kind: 'ClusterRoleBinding' })) return true;
  if (isCustom(item) && isObject(status) && Object.keys(status).length > 0) return true;
  const { managedFields = [], namespace } = metadata;
  const adder = managedFields.find(({ fieldsV1 }) => JSON.stringify(fieldsV1 ?? '').includes(`"v:\\"${finalizer}\\""`));
  const wasAddedLater = managedFields.some(({ manager, subresource }) => manager !== adder?.manager && !subresource);
  return (
    (!!adder && wasAddedLater && !/^(kubectl|helm|coracle$)/.test(adder.manager ?? '')) ||
    inventory.ownersOf(item).some(isCustom) ||
    grantsIn(inventory, namespace).some((grant) => allows(grant, ['update', 'patch'], kind))
  );
}

function checkForeign(verdict: Verdict, item: Item, finalizer: string): Finding | undefined {
  const { inventory } = verdict;
  const end = timeOf(item.object.metadata.deletionTimestamp);
  if (item.object.metadata.deletionGracePeriodSeconds && inventory.times.lasted(item, end, 0) !== 'yes')
    return undefined;
  const lasted = inventory.times.lasted(item, end, CLEANING_MS);
  const isAbandoned = !mayHaveController(inventory, item, finalizer);
  const doubt = lasted === 'maybe' ? ['The dump does not say how long it has waited.'] : [];
  return verdict.report(item, {
    kind: 'deletion-stuck',
    severity: lasted === 'no' && !isAbandoned ? 'info' : 'warning',
    field,
    says: `is being deleted, and waits for the finalizer ${finalizer}`,
    inferred: isAbandoned ? ['Nothing in the cluster looks set to remove it.'] : doubt,
    advice: `Run the controller that removes ${finalizer}. If there is none, take it out of ${field}, which skips its clean-up.`,
    since: deletedAt(item.object),
  });
}

const usersOfClaims = perObject(
  (inventory: Inventory) =>
    new Map(
      inventory
        .all('v1', 'Pod')
        .filter(({ object }) => !isPodTerminal(object))
        .flatMap((pod) => claimKeysOf(pod.object).map((key) => [key, pod])),
    ),
);

function checkBuiltIn(verdict: Verdict, item: Item, nodes: NodeTroubles): Finding | undefined {
  const { inventory } = verdict;
  const { kind, metadata, spec } = item.object as Item<Pod>['object'];
  const [finalizer] = metadata.finalizers ?? [];
  const user = finalizer === CLAIM_PROTECTION ? usersOfClaims(inventory).get(keyOf(metadata)) : undefined;
  const isInUse = user && !user.object.metadata.deletionTimestamp;
  const patience = finalizer && !isInUse ? WAITING_MS : CLEANING_MS;
  if (inventory.times.lasted(item, timeOf(metadata.deletionTimestamp), patience) !== 'yes') return undefined;
  const fault: Pick<Fault, 'kind' | 'since'> = { kind: 'deletion-stuck', since: deletedAt(item.object) };
  if (kind === 'Pod' && (!finalizer || nodes.down.has(spec.nodeName)))
    return verdict.reportUnder(nodes.down.get(spec.nodeName), item, {
      ...fault,
      says: `is still there after its grace period, since ${spec.nodeName ?? 'its node'} has not confirmed its end`,
      advice: "Check the node's kubelet. If the node is gone for good, delete the Node.",
    });
  if (!finalizer) return undefined;
  const blocker = verdict.troubleOf(user ?? item);
  const waitsFor = finalizer === VOLUME_PROTECTION ? 'its claim' : 'what that finalizer waits for';
  return verdict.reportUnder(blocker?.kind === fault.kind ? blocker : undefined, item, {
    ...fault,
    field,
    says: `is being deleted, and waits for the finalizer ${finalizer}${user ? `: Pod ${user.object.metadata.name} uses it` : ''}`,
    advice: `Delete ${user ? 'the pods that use it' : waitsFor}.`,
  });
}

/** Returns a finding for each namespace that has such an object in it. */
export function checkFinalizers(verdict: Verdict, nodes: NodeTroubles): Map<string | undefined, Finding> {
  const { inventory } = verdict;
  const byNamespace = new Map<string | undefined, Finding>();
  const foreignOf = ({ object }: Item): string | undefined =>
    object.metadata.finalizers?.find((each) => !BUILT_IN.test(each));
  // What the others wait for comes first: foreign finalizers, and then pods.
  const rankOf = (item: Item): number => (foreignOf(item) ? 0 : item.object.kind === 'Pod' ? 1 : 2);
  const deleted = inventory.items.filter(({ object }) => object.metadata.deletionTimestamp);
  const heldKinds = new Map<string, Finding>();
  for (const item of deleted.sort((a, b) => rankOf(a) - rankOf(b))) {
    const { kind, metadata } = item.object;
    const foreign = foreignOf(item);
    const definition = inventory.find({
      apiVersion: 'apiextensions.k8s.io/v1',
      kind: 'CustomResourceDefinition',
      name: metadata.name,
    });
    if (!foreign && definition === item && heldKinds.has(definition.object.spec.names.kind)) continue;
    if (!foreign && kind === 'Pod' && isCustom(item)) continue;
    const finding = foreign ? checkForeign(verdict, item, foreign) : checkBuiltIn(verdict, item, nodes);
    if (!finding) continue;
    heldKinds.set(kind, finding);
    if ((byNamespace.get(metadata.namespace)?.severity ?? 'info') === 'info')
      byNamespace.set(metadata.namespace, finding);
  }
  return byNamespace;
}
