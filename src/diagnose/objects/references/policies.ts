// PodDisruptionBudgets and NetworkPolicies.
import type { Deployment } from '../../../api/generated/apps-v1.ts';
import type { NetworkPolicy, NetworkPolicyPeer } from '../../../api/generated/networking-v1.ts';
import type { PodDisruptionBudget } from '../../../api/generated/policy-v1.ts';
import { shareOf } from '../../../rules/share.ts';
import { plural } from '../../finding.ts';
import { subjectOf } from '../../sourced-object.ts';
import type { Item } from '../item.ts';
import type { Verdict } from '../verdict.ts';
import type { Workload } from '../workloads.ts';
import { isHidden } from './missing.ts';
import { MAX_COMPARED, offer } from './near-miss.ts';
import { checkSelector } from './selectors.ts';
import { serversOf } from './services.ts';

/** `guarded` has the budget that each workload was first found under. */
function checkBudget(verdict: Verdict, item: Item<PodDisruptionBudget>, guarded: Map<Workload, Item>): void {
  const { selector, minAvailable, maxUnavailable } = item.object.spec;
  const selected = selector ? checkSelector(verdict, item, { field: 'spec.selector', selector, warnsFrom: -1 }) : [];
  const workloads = new Set(selected.flatMap(({ workload, spec }) => (spec === workload.spec ? workload : [])));
  let pods = 0;
  for (const workload of workloads) {
    const { replicas = 1 } = (workload.item as Item<Deployment>).object.spec;
    if (workload.state !== 'active') continue;
    pods += Math.max(replicas, workload.pods.length);
    const other = guarded.get(workload);
    guarded.set(workload, other ?? item);
    if (other)
      verdict.report(item, {
        kind: 'unusable-reference',
        field: 'spec.selector',
        says: `selects ${subjectOf(workload.item.object)}, as ${other.object.metadata.name} does`,
        advice: 'Keep one budget for each pod: a pod that has two cannot be evicted.',
      });
  }
  if (pods === 0 || selected.length === MAX_COMPARED) return;
  const needed =
    minAvailable === undefined
      ? pods - shareOf(pods, maxUnavailable ?? pods, Math.ceil)
      : shareOf(pods, minAvailable, Math.ceil);
  const isScaled = [...workloads].every(({ item: { object } }) => /^(Deployment|StatefulSet)$/.test(object.kind));
  if (needed >= pods)
    verdict.report(item, {
      kind: 'blocks-eviction',
      severity: needed > pods && isScaled && item.coverage ? 'warning' : 'info',
      field: minAvailable === undefined ? 'spec.maxUnavailable' : 'spec.minAvailable',
      says: `needs ${plural(needed, 'pod')} of ${pods}, so none can be evicted`,
      advice: 'Add replicas or loosen the budget, or a drain of their nodes never ends.',
    });
}

function checkNetworkPolicy(verdict: Verdict, item: Item<NetworkPolicy>): void {
  const { podSelector, ingress = [], egress = [] } = item.object.spec;
  function checkPeers(peers: NetworkPolicyPeer[] = [], at: string): void {
    // A policy often admits clients that are not installed, so only a slip of the hand is a fault.
    for (const [index, { podSelector: selector, namespaceSelector }] of peers.entries())
      if (selector && !namespaceSelector)
        checkSelector(verdict, item, { field: `${at}[${index}].podSelector`, selector, warnsFrom: 3 });
  }
  const selected = checkSelector(verdict, item, { field: 'spec.podSelector', selector: podSelector, warnsFrom: 0 });
  const names = [...new Set(serversOf(selected).flatMap(({ ports = [] }) => ports.flatMap(({ name }) => name ?? [])))];
  const isSpecific = selected.length > 0 && selected.length < MAX_COMPARED && podSelector.matchLabels;
  for (const [rule, { from, ports = [] }] of ingress.entries()) {
    checkPeers(from, `spec.ingress[${rule}].from`);
    for (const [index, { port }] of ports.entries()) {
      if (!isSpecific || typeof port !== 'string' || names.includes(port) || isHidden(port)) continue;
      const field = `spec.ingress[${rule}].ports[${index}].port`;
      verdict.report(item, {
        kind: 'wrong-port',
        field,
        key: port,
        says: `admits the port ${port}, which none of its pods has`,
        advice: `${offer(port, names, "pods' named ports")} Correct ${field}.`,
      });
    }
  }
  for (const [rule, { to }] of egress.entries()) checkPeers(to, `spec.egress[${rule}].to`);
}

export function checkPolicies(verdict: Verdict): void {
  const { inventory } = verdict;
  const guarded = new Map<Workload, Item>();
  for (const item of inventory.staying('policy/v1', 'PodDisruptionBudget')) checkBudget(verdict, item, guarded);
  for (const item of inventory.staying('networking.k8s.io/v1', 'NetworkPolicy')) checkNetworkPolicy(verdict, item);
}
