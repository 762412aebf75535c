import type { Pod } from '../api/generated/core-v1.ts';
import { keyOf } from '../api/object.ts';
import type { Clock } from '../base/clock.ts';
import { deepEqual } from '../base/json.ts';
import { messageOf } from '../base/log.ts';
import type { Enqueue } from '../client/controller.ts';
import { isRace } from '../client/work-queue.ts';
import { pendingResize } from '../rules/pod-resize.ts';
import { isPodActive, isPodTerminal } from '../rules/pod-status.ts';
import { byClaimRef } from '../rules/volume-match.ts';
import { annotationOf, podClaims, SELECTED_NODE } from '../rules/volumes.ts';
import type { DeviceAllocator } from './devices/allocator.ts';
import type { Grant } from './devices/fit.ts';
import { type Effects, NAME } from './effects.ts';
import { type Placement, plan, type Rejection } from './plan.ts';
import type { ClusterView, DeviceFilter } from './plugin.ts';
import { type PodInfo, podInfoOf } from './pod-info.ts';
import { UnschedulablePods } from './unschedulable-pods.ts';
import { claimsOf, isBound, pairClaims, whyUnreachable } from './volume-binding.ts';

export const awaitsPlacement = (pod: Pod): boolean =>
  !pod.spec.nodeName && pod.spec.schedulerName === NAME && !pod.spec.schedulingGates?.length && isPodActive(pod);

/** What other pods' placements depend on. */
const bearingOf = (pod: Pod): unknown => [
  pod.metadata.labels,
  pod.metadata.deletionTimestamp,
  pendingResize(pod)?.reason,
  { ...pod.spec, nodeName: undefined },
];

/** Each decision is made in one synchronous step, which also takes the room. Only the writes overlap. */
export class Scheduler {
  enqueue: Enqueue = () => {};
  /** Absent until a pod has claims, and in a cluster that does not serve them. */
  allocator: DeviceAllocator | undefined;
  readonly #view: ClusterView;
  readonly #effects: Effects;
  readonly #clock: Clock;
  readonly #waiting = new UnschedulablePods();
  /** By key: the pods that have a node, and wait for their volumes before they are bound to it. */
  readonly #provisioning = new Map<string, string>();
  /** By key: the pods for which others were evicted. Lesser pods must leave them that room. */
  readonly #nominees = new Map<string, { podInfo: PodInfo; nodeName: string }>();
  #cursor = 0;

  constructor(view: ClusterView, effects: Effects, clock: Clock) {
    this.#view = view;
    this.#effects = effects;
    this.#clock = clock;
  }

  retryWaiting(cause: 'room' | 'arrival' = 'room'): void {
    this.#waiting.release(this.enqueue, this.#clock.now(), cause);
  }

  /** Keeps the totals true. */
  observe(pod: Pod, isGone: boolean): void {
    const { state } = this.#view;
    const key = keyOf(pod.metadata);
    const { nodeName } = pod.spec;
    if (isGone || !awaitsPlacement(pod)) {
      this.#waiting.forget(key);
      this.#provisioning.delete(key);
      if (this.#nominees.delete(key) && !nodeName) this.retryWaiting();
    }
    if (isGone || isPodTerminal(pod) || (!nodeName && pod.metadata.deletionTimestamp)) {
      if (state.remove(pod)) this.retryWaiting();
      return;
    }
    const known = state.placed(pod);
    if (!nodeName) return;
    const isSame =
      known &&
      (known.pod.spec.nodeName ?? known.spec.nodeName) === nodeName &&
      deepEqual(bearingOf(known.pod), bearingOf(pod));
    if (isSame) known.pod = pod;
    else {
      state.place(podInfoOf(pod), nodeName);
      this.retryWaiting(known ? 'room' : 'arrival');
    }
  }

  async schedule(pod: Pod, latest: () => Pod | undefined): Promise<void> {
    const key = keyOf(pod.metadata);
    const { state } = this.#view;
    try {
      if (this.#provisioning.has(key)) return await this.#resume(key, pod);
      if (state.placed(pod)) return;
      const allocator = pod.spec.resourceClaims && this.allocator;
      const devices = allocator?.prepare(pod);
      if (devices instanceof Promise) return await devices;
      if (allocator && !devices) return;
      const podInfo = podInfoOf(pod);
      const placement = this.#plan(key, podInfo, devices);
      if ('unschedulable' in placement) return await this.#reject(key, podInfo, placement);

      const { nodeInfo, examined } = placement;
      const pairings = pairClaims(claimsOf(pod, this.#view), nodeInfo, this.#view);
      this.#cursor = (this.#cursor + examined) % state.nodeInfos.length;
      this.#nominees.delete(key);
      state.place({ ...podInfo, spec: { ...podInfo.spec, nodeName: nodeInfo.name } }, nodeInfo.name);
      this.retryWaiting('arrival');
      if (devices) await this.#reserve(pod, devices.grantsOn(nodeInfo));
      if (typeof pairings === 'string' || pairings.length === 0) return await this.#effects.bind(pod, nodeInfo.name);
      this.#provisioning.set(key, nodeInfo.name);
      await this.#effects.requestVolumes(pairings, nodeInfo.name);
      this.enqueue(key);
    } catch (error) {
      // Someone else may have bound it, to this node or another.
      this.#giveUp(key, pod);
      const current = latest();
      if (current) this.observe(current, false);
      throw error;
    }
  }

  async #reserve(pod: Pod, grants: readonly Grant[]): Promise<void> {
    try {
      await this.allocator?.reserve(pod, grants);
    } catch (error) {
      const message = `running PreBind plugin "DynamicResources": ${messageOf(error)}`;
      if (!isRace(error)) await this.#effects.refuse(pod, message, undefined, true);
      throw error;
    } finally {
      // If the pod has gone meanwhile, nothing else would say that its devices are free.
      if (!this.#view.state.placed(pod)) this.retryWaiting();
    }
  }

  #giveUp(key: string, pod: Pod): void {
    this.#provisioning.delete(key);
    if (this.#view.state.remove(pod)) this.retryWaiting();
  }

  #plan(key: string, podInfo: PodInfo, devices: DeviceFilter | undefined): Placement {
    const { state } = this.#view;
    const ahead = [...this.#nominees].filter(
      ([other, nominee]) => other !== key && nominee.podInfo.priority >= podInfo.priority,
    );
    for (const [, nominee] of ahead) state.place(nominee.podInfo, nominee.nodeName);
    try {
      return plan(podInfo, this.#view, this.#cursor, devices);
    } finally {
      for (const [, nominee] of ahead) state.remove(nominee.podInfo.pod);
    }
  }

  async #reject(key: string, podInfo: PodInfo, rejection: Rejection): Promise<void> {
    const { unschedulable, eviction, isWaiting, isError, deallocation } = rejection;
    const nodeName = isWaiting ? podInfo.pod.status.nominatedNodeName : eviction?.nodeName;
    if (nodeName) this.#nominees.set(key, { podInfo, nodeName });
    else if (this.#nominees.delete(key)) this.retryWaiting();
    this.#waiting.admit(key, podInfo, this.#clock.now());
    if (deallocation) await this.allocator?.deallocate(deallocation);
    await this.#effects.refuse(podInfo.pod, unschedulable, nodeName, isError);
    if (eviction) await this.#effects.evict(podInfo.pod, eviction);
  }

  /** Binds a pod whose volumes have come. If one of them no longer will, the pod starts again. */
  async #resume(key: string, pod: Pod): Promise<void> {
    const view = this.#view;
    const nodeInfo = view.state.nodeInfo(this.#provisioning.get(key));
    const claims = claimsOf(pod, view);
    const pending = claims.filter((claim) => !isBound(claim) || !view.volumes.get(claim.spec.volumeName ?? ''));
    const isComing = pending.every(
      (claim) =>
        annotationOf(claim, SELECTED_NODE) === nodeInfo?.name || view.volumes.has(byClaimRef, keyOf(claim.metadata)),
    );
    const isHopeful = nodeInfo && isComing && claims.length === podClaims(pod).length;
    if (isHopeful && pending.length > 0) return;
    if (isHopeful && !whyUnreachable(claims, nodeInfo, view)) {
      this.#provisioning.delete(key);
      return this.#effects.bind(pod, nodeInfo.name);
    }
    this.#giveUp(key, pod);
    this.enqueue(key);
  }
}
