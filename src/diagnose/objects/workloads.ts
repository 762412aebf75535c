// Everything that holds a pod's spec, seen alike.
import type { DaemonSet, Deployment } from '../../api/generated/apps-v1.ts';
import type { CronJob, Job } from '../../api/generated/batch-v1.ts';
import type { Container, Pod, PodSpec, PodTemplateSpec } from '../../api/generated/core-v1.ts';
import type { KubeObject } from '../../api/object.ts';
import { groupBy } from '../../base/group-by.ts';
import { perObject } from '../../base/lazy.ts';
import { isConditionTrue } from '../../rules/conditions.ts';
import { isMirrorPod } from '../../rules/node-access.ts';
import { isPodTerminal } from '../../rules/pod-status.ts';
import type { Inventory } from './inventory.ts';
import type { Item } from './item.ts';

const TEMPLATE = 'spec.template.spec';
const SPEC_PATHS = new Map([
  ['v1 Pod', 'spec'],
  ['v1 ReplicationController', TEMPLATE],
  ['apps/v1 Deployment', TEMPLATE],
  ['apps/v1 ReplicaSet', TEMPLATE],
  ['apps/v1 StatefulSet', TEMPLATE],
  ['apps/v1 DaemonSet', TEMPLATE],
  ['batch/v1 Job', TEMPLATE],
  ['batch/v1 CronJob', `spec.jobTemplate.${TEMPLATE}`],
]);

export const specPathOf = ({ apiVersion, kind }: KubeObject): string | undefined =>
  SPEC_PATHS.get(`${apiVersion} ${kind}`);

export function templateOf(object: KubeObject): PodTemplateSpec | undefined {
  if (!specPathOf(object)) return undefined;
  if (object.kind === 'Pod') return object as Pod;
  return object.kind === 'CronJob' ? (object as CronJob).spec.jobTemplate.spec.template : (object as Job).spec.template;
}

export interface Workload {
  item: Item;
  namespace?: string;
  labels?: Record<string, string>;
  spec: PodSpec;
  /** Where `spec` is in the object. */
  path: string;
  pods: Item<Pod>[];
  /** An idle one wants no pods for now, and one that is over never will again. */
  state: 'active' | 'idle' | 'over';
}

/** The top-most workload whose template the item was made from, or else the item. */
export function holderOf(inventory: Inventory, item: Item): Item {
  let holder = item;
  for (const owner of specPathOf(item.object) ? inventory.ownersOf(item) : []) {
    if (!specPathOf(owner.object) || owner.object.kind === 'Pod') break;
    holder = owner;
  }
  return holder;
}

export const isJobOver = ({ status }: Job): boolean =>
  ['Complete', 'Failed'].some((type) => isConditionTrue(status.conditions, type));

function stateOf(inventory: Inventory, item: Item): Workload['state'] {
  const object: KubeObject = item.object;
  if (inventory.isLeaving(item)) return 'over';
  if (object.kind === 'Pod') return isPodTerminal(object as Pod) || isMirrorPod(object as Pod) ? 'over' : 'active';
  if (object.kind === 'Job' && isJobOver(object as Job)) return 'over';
  const { observedGeneration, desiredNumberScheduled } = (object as DaemonSet).status;
  const fitsNoNode = !!observedGeneration && desiredNumberScheduled === 0;
  return fitsNoNode || (object as Deployment).spec.replicas === 0 || (object as Job).spec.suspend ? 'idle' : 'active';
}

/** Top-most ones only, by their items. A pod is one if no workload that was read owns it. */
export const workloadsOf = perObject((inventory: Inventory): Map<Item, Workload> => {
  const members = inventory.items.filter(({ object }) => specPathOf(object));
  const workloads = new Map<Item, Workload>();
  for (const [item, family] of groupBy(members, (each) => holderOf(inventory, each))) {
    const template = templateOf(item.object);
    if (!template) continue;
    workloads.set(item, {
      item,
      namespace: item.object.metadata.namespace,
      labels: template.metadata.labels,
      spec: template.spec,
      path: specPathOf(item.object) ?? '',
      pods: family.filter(({ object }) => object.kind === 'Pod') as Item<Pod>[],
      state: stateOf(inventory, item),
    });
  }
  return workloads;
});

/** Each with its place in the spec. */
export const containersAt = (spec: PodSpec): { container: Container; at: string }[] =>
  (['initContainers', 'containers'] as const).flatMap((list) =>
    (spec[list] ?? []).map((container, index) => ({ container, at: `${list}[${index}]` })),
  );

/** What a container is told on its command line and in its environment. */
export const settingsOf = ({ command = [], args = [], env = [] }: Container): string =>
  [...command, ...args, ...env.map(({ name, value = '' }) => `${name} ${value}`)].join(' ');

export const accountOf = (spec: PodSpec): string => spec.serviceAccountName ?? spec.serviceAccount ?? 'default';
