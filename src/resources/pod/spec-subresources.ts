// The two subresources that change a part of the spec which an ordinary update may not.

import type { Container, Pod } from '../../api/generated/core-v1.ts';
import { goDiff } from '../../api/go-diff.ts';
import { quote } from '../../api/go-format.ts';
import { compareQuantities } from '../../api/quantity.ts';
import type { Release } from '../../api/release.ts';
import type { Check } from '../../api/validation/check.ts';
import { validateMetadataUpdate } from '../../api/validation/metadata.ts';
import { clone, own } from '../../base/json.ts';
import type { StoredSubresource } from '../../registry/resource.ts';
import { isMirrorPod } from '../../rules/node-access.ts';
import { qosClass } from '../../rules/qos.ts';
import { sameMeaning } from '../generation.ts';
import type { ResourceList } from '../resource-lists.ts';
import { keepMetadata } from '../status-only.ts';
import { countSpecChange, keepStatus, validateAnnotationUpdate } from './update.ts';
import { validatePod } from './validate.ts';

const ONLY_CPU_AND_MEMORY = 'only cpu and memory resources are mutable';

/** Keeps of the draft only the given parts of its spec. */
function keepOnly(draft: Pod, old: Pod, release: Release, changes: Partial<Pod['spec']>): void {
  keepMetadata(draft, old);
  if (!release.has.podSubresourceOwners) draft.metadata.managedFields = old.metadata.managedFields;
  draft.spec = { ...clone(old.spec), ...changes };
  keepStatus(draft, old, release);
  countSpecChange(draft, old, release);
}

export const ephemeralContainers: StoredSubresource<Pod> = {
  type: 'stored',
  tabular: false,
  prepareUpdate(draft, old, { release }) {
    keepOnly(draft, old, release, { ephemeralContainers: draft.spec.ephemeralContainers });
  },
  validateUpdate(pod, old, root) {
    const faults = root.causes.length;
    validateMetadataUpdate(pod.metadata, old.metadata, root);
    validatePod(pod, root);
    validateAnnotationUpdate(pod, old, root);
    if (isMirrorPod(old)) {
      root.causes.length = faults;
      return root.item('').forbidden('static pods do not support ephemeral containers');
    }
    const at = root.field('spec.ephemeralContainers');
    const byName = new Map(pod.spec.ephemeralContainers?.map((container) => [container.name, container]));
    for (const before of old.spec.ephemeralContainers ?? []) {
      const after = byName.get(before.name);
      const subject = `existing ephemeral containers ${quote(before.name)} may not be`;
      if (!after) at.forbidden(`${subject} removed\n`);
      else if (!sameMeaning('core.v1.EphemeralContainer', before, after)) {
        at.forbidden(`${subject} changed\n${goDiff('core.v1.EphemeralContainer', before, after)}`);
      }
    }
  },
};

/** A list in another order is left as sent, for validation to refuse. */
function resized(containers: Container[], old: Container[]): Container[] {
  if (containers.some(({ name }, index) => name !== old[index]?.name)) return containers;
  return old.map((before, index) => {
    const { resources, resizePolicy } = containers[index] ?? before;
    return { ...clone(before), resources, resizePolicy };
  });
}

function validateNothingRemoved(containers: Container[], old: Container[], list: Check, sidecarsOnly: boolean): void {
  list.each(containers, ({ resources, restartPolicy }, at, index) => {
    if (sidecarsOnly && restartPolicy !== 'Always') return;
    for (const amounts of ['requests', 'limits'] as const) {
      const names = Object.keys(old[index]?.resources[amounts] ?? {});
      if (names.every((name) => own(resources[amounts], name) !== undefined)) continue;
      at.field(`resources.${amounts}`).forbidden(`resource ${amounts} cannot be removed`);
    }
  });
}

/** As upstream, this overlooks a list that was absent before, and finds fault with any container that has claims. */
function changesMore(container: Container, old: Container | undefined, resizable: boolean): boolean {
  const undone = (list: 'limits' | 'requests'): ResourceList | undefined => {
    const { cpu: _cpu, memory: _memory, ...others } = container.resources[list] ?? {};
    const before = old?.resources[list];
    const kept = Object.entries(before ?? {}).filter(([name]) => name === 'cpu' || name === 'memory');
    return before && { ...others, ...Object.fromEntries(kept) };
  };
  const resources = resizable ? { limits: undone('limits'), requests: undone('requests') } : container.resources;
  return !sameMeaning('core.v1.Container', { ...container, resources }, old);
}

function validateMemoryLimits(containers: Container[], old: Container[], list: Check, sidecarsOnly: boolean): void {
  list.each(containers, ({ resources, resizePolicy, restartPolicy }, at, index) => {
    const limit = resources.limits?.memory;
    const before = old[index]?.resources.limits?.memory;
    const policy = resizePolicy?.find(({ resourceName }) => resourceName === 'memory')?.restartPolicy;
    if (!limit || policy === 'RestartContainer' || (sidecarsOnly && restartPolicy !== 'Always')) return;
    if (before && compareQuantities(limit, before) >= 0) return;
    const why = `memory limits cannot be ${before ? 'decreased' : 'added'} unless resizePolicy is RestartContainer`;
    at.field('resources.limits').item('memory').forbidden(why);
  });
}

/** The first form of a resize: it finds containers by name, ignores everything else, and says so in the status. */
function proposeResize(draft: Pod, old: Pod, release: Release): void {
  const sent = draft.spec.containers;
  const before = old.spec.containers ?? [];
  const named = before.map((each) => sent?.findLast(({ name }) => name === each.name) ?? each);
  const containers = resized(named, before);
  keepOnly(draft, old, release, { containers });
  const isChanged = ({ resources }: Container, index: number): boolean =>
    Boolean(resources.requests) && !sameMeaning('core.v1.ResourceRequirements', resources, before[index]?.resources);
  if (containers.some(isChanged)) draft.status = { ...draft.status, resize: 'Proposed' };
}

function validateResize(pod: Pod, old: Pod, root: Check): void {
  const faults = root.causes.length;
  const at = root.field('spec');
  const refuseOutright = (why: string): void => {
    root.causes.length = faults;
    root.item('').forbidden(why);
  };
  validateMetadataUpdate(pod.metadata, old.metadata, root);
  validatePod(pod, root);
  if ([old, pod].some(({ spec: { resources } }) => resources?.limits || resources?.requests)) {
    refuseOutright('pods with pod-level resources cannot be resized');
    return;
  }
  if (isMirrorPod(old)) {
    refuseOutright('static pods cannot be resized');
    return;
  }
  if (old.spec.os?.name === 'windows') {
    refuseOutright('windows pods cannot be resized');
    return;
  }
  if (old.status.qosClass !== qosClass(pod.spec)) {
    at.invalid(pod.status.qosClass ?? '', 'Pod QOS Class may not change as a result of resizing');
  }
  const running = old.status.containerStatuses?.find(({ state }) => state.running);
  if (running && !running.resources) at.forbidden('Pod running on node without support for resize');

  const lists = (['containers', 'initContainers'] as const).map((list) => ({
    list,
    now: pod.spec[list] ?? [],
    before: old.spec[list] ?? [],
  }));
  const beforeOrder = root.causes.length;
  for (const { list, now, before } of lists) {
    if (now.length !== before.length) at.field(list).forbidden(`${list} may not be added or removed on resize`);
    else {
      at.field(list).each(now, ({ name }, item, index) => {
        if (name !== before[index]?.name)
          item.field('name').forbidden(`${list} may not be renamed or reordered on resize`);
      });
    }
  }
  if (root.causes.length > beforeOrder) return;
  for (const { list, now, before } of lists.toReversed()) {
    validateNothingRemoved(now, before, at.field(list), list !== 'containers');
    const { has } = at.release;
    if (has.resizeOfSidecars && !has.memoryLimitsShrink)
      validateMemoryLimits(now, before, at.field(list), list !== 'containers');
  }
  for (const { list, now, before } of lists) {
    for (const [index, container] of now.entries()) {
      const resizable = list === 'containers' || container.restartPolicy === 'Always';
      const { resizePolicy } = at.release.has.resizeOfSidecars ? container : (before[index] ?? container);
      if (!changesMore({ ...container, resizePolicy }, before[index], resizable)) continue;
      if (list === 'containers') at.forbidden(ONLY_CPU_AND_MEMORY);
      else if (resizable) at.forbidden('only cpu and memory resources for sidecar containers are mutable');
      else at.forbidden('resources for non-sidecar init containers are immutable');
    }
  }
}

export const resize: StoredSubresource<Pod> = {
  type: 'stored',
  tabular: false,
  prepareUpdate(draft, old, { release }) {
    if (!release.has.resizeOfSidecars) return proposeResize(draft, old, release);
    const { containers, initContainers } = draft.spec;
    // Validation refuses any other number of containers.
    if (
      containers?.length !== old.spec.containers?.length ||
      initContainers?.length !== old.spec.initContainers?.length
    )
      return;
    keepOnly(draft, old, release, {
      containers: resized(containers ?? [], old.spec.containers ?? []),
      initContainers: initContainers && resized(initContainers, old.spec.initContainers ?? []),
    });
  },
  validateUpdate: validateResize,
};
