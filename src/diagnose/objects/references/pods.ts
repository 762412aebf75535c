// What pods and their templates refer to.
import type { Deployment, StatefulSet } from '../../../api/generated/apps-v1.ts';
import type { ConfigMap, Secret } from '../../../api/generated/core-v1.ts';
import { lazy } from '../../../base/lazy.ts';
import { findCondition } from '../../../rules/conditions.ts';
import type { Inventory } from '../inventory.ts';
import type { Item } from '../item.ts';
import { setupFailureOf } from '../stuck/setup.ts';
import type { Fault, Verdict } from '../verdict.ts';
import { accountOf, type Workload, workloadsOf } from '../workloads.ts';
import { follow, isHidden, reportMissing } from './missing.ts';
import { offer } from './near-miss.ts';
import { type PodReference, podReferences } from './pod-references.ts';

const MAX_PODS_HEARD = 20;
const PULL_FAILURES = ['ErrImagePull', 'ImagePullBackOff'];

/** What the cluster says is holding a workload's pods back, in lower case. It can show what a partial dump cannot. */
function complaintsOf(inventory: Inventory, { item, pods }: Workload): string {
  const pending = pods.filter(({ object }) => object.status.phase === 'Pending').slice(0, MAX_PODS_HEARD);
  const messages = pending.flatMap((pod) => {
    const { conditions, initContainerStatuses = [], containerStatuses = [] } = pod.object.status;
    return [
      findCondition(conditions, 'PodScheduled')?.message,
      setupFailureOf(inventory, pod)?.message,
      ...[...initContainerStatuses, ...containerStatuses].map(({ state }) => state.waiting?.message),
    ];
  });
  const refusal = findCondition((item as Item<Deployment>).object.status.conditions, 'ReplicaFailure');
  return [...messages, refusal?.message].join('\n').toLowerCase();
}

function checkKeys(
  verdict: Verdict,
  workload: Workload,
  reference: PodReference,
  target: Item,
  more: Partial<Fault>,
): void {
  const { data, binaryData, type } = target.object as ConfigMap & Secret;
  const known = Object.keys({ ...data, ...binaryData });
  // Those who share a dump often empty these first, and a token is filled in by a controller.
  if ((known.length === 0 && !target.coverage) || type === 'kubernetes.io/service-account-token') return;
  const { kind, name } = reference;
  for (const { key, field } of reference.keys ?? []) {
    if (known.includes(key) || isHidden(key)) continue;
    verdict.report(workload.item, {
      kind: 'missing-key',
      field: `${workload.path}.${field}`,
      key: `${kind} ${name} ${key}`,
      says: `needs the key ${key}, which ${kind} ${name} does not have`,
      advice: `${offer(key, known, 'keys')} Add the key to the ${kind}, or correct ${workload.path}.${field}.`,
      explains: [`find key ${key} in`, ` key: ${key}`],
      ...more,
    });
  }
}

/** Those that a controller or an admission plugin answers for. */
function isGiven(inventory: Inventory, { item, namespace, spec }: Workload, reference: PodReference): boolean {
  const { kind, name, field } = reference;
  if (kind === 'ServiceAccount') return name === 'default';
  if (kind === 'ConfigMap') return name === 'kube-root-ca.crt';
  // Tests against an API server alone bind their pods to nodes that they never make.
  if (kind === 'Node') return inventory.all('v1', 'Node').length === 0;
  if (item.object.kind === 'StatefulSet') {
    const { volumeClaimTemplates = [] } = (item as Item<StatefulSet>).object.spec;
    const volume = spec.volumes?.[Number(/^volumes\[(\d+)/.exec(field)?.[1])];
    return kind === 'Service' || volumeClaimTemplates.some(({ metadata }) => metadata.name === volume?.name);
  }
  if (item.object.kind !== 'Pod') return false;
  if (!field.startsWith('imagePullSecrets')) return kind === 'PriorityClass';
  const account = inventory.find({ apiVersion: 'v1', kind: 'ServiceAccount', namespace, name: accountOf(spec) });
  return !!account?.object.imagePullSecrets?.some((each) => each.name === name);
}

function checkWorkload(verdict: Verdict, workload: Workload): void {
  const { inventory } = verdict;
  const { item, spec, path, state } = workload;
  const complaints = lazy(() => complaintsOf(inventory, workload));
  for (const reference of podReferences(spec)) {
    if (reference.optional || isGiven(inventory, workload, reference)) continue;
    const { apiVersion, kind, name, field, isUnused } = reference;
    const namespace = reference.isClusterScoped ? undefined : workload.namespace;
    const target = { apiVersion, kind, namespace, name, field: `${path}.${field}` };
    const doubt: Partial<Fault> = state === 'idle' || isUnused ? { severity: 'info', explains: [] } : {};
    const found = inventory.find(target);
    if (found && reference.keys?.length) checkKeys(verdict, workload, reference, found, doubt);
    if (found || isHidden(name)) continue;
    if (!inventory.lacks(item, target) && !complaints().includes(`${kind.toLowerCase()} "${name}" not found`)) continue;
    const explains = field.startsWith('imagePullSecrets')
      ? PULL_FAILURES
      : [`"${name}" not found`, `${kind} with name ${name} `, ...(kind === 'Node' ? ['pod-stuck'] : [])];
    reportMissing(verdict, item, target, { explains, ...doubt });
  }
}

function checkGoverningService(verdict: Verdict, item: Item<StatefulSet>): void {
  const { metadata, spec } = item.object;
  const field = 'spec.serviceName';
  const target = { apiVersion: 'v1', kind: 'Service', namespace: metadata.namespace, name: spec.serviceName } as const;
  follow(verdict, item, { ...target, field }, { severity: spec.replicas === 0 ? 'info' : 'warning' });
  const service = verdict.inventory.find(target);
  if (service && !service.isPrinted && service.object.spec.clusterIP !== 'None')
    verdict.report(item, {
      kind: 'unusable-reference',
      severity: 'info',
      field,
      says: `has the Service ${spec.serviceName}, which is not headless, so its pods may get no DNS names of their own`,
      advice: 'If they need names, give them a Service with clusterIP: None.',
    });
}

export function checkPodReferences(verdict: Verdict): void {
  const { inventory } = verdict;
  for (const workload of workloadsOf(inventory).values())
    if (workload.state !== 'over') checkWorkload(verdict, workload);
  for (const item of inventory.staying('apps/v1', 'StatefulSet')) checkGoverningService(verdict, item);
  for (const item of inventory.staying('v1', 'ServiceAccount')) {
    const { metadata, imagePullSecrets = [] } = item.object;
    for (const [index, { name }] of imagePullSecrets.entries()) {
      const field = `imagePullSecrets[${index}].name`;
      follow(verdict, item, { apiVersion: 'v1', kind: 'Secret', namespace: metadata.namespace, name, field });
    }
  }
}
