import { setTimeout as sleep } from 'node:timers/promises';
import type { Node, Pod, PodSpec } from '../api/generated/core-v1.ts';
import { keyOf } from '../api/object.ts';
import { formatTime } from '../api/time.ts';
import { backOffDelay } from '../base/back-off.ts';
import { deepEqual } from '../base/json.ts';
import type { Change } from '../client/cache.ts';
import type { Collection } from '../client/collection.ts';
import type { Enqueue, Outcome } from '../client/controller.ts';
import { byNode } from '../client/indexes.ts';
import { containersOf } from '../rules/containers.ts';
import { allocatedSpec } from '../rules/pod-resize.ts';
import { isPodTerminal } from '../rules/pod-status.ts';
import { ranElsewhere } from '../runtime/recovery.ts';
import type { PodIdentity } from '../runtime/runtime.ts';
import { refusalOf, unsupported } from './admission.ts';
import { isBeingReplaced, isEnding, membersOf, type PodState, plan } from './life-cycle.ts';
import { announceBackOff, MIN_GRACE_SECONDS, perform } from './pod-actions.ts';
import { removePodFolder } from './pod-folders.ts';
import { EVICTED, lostStatus, podStatus } from './pod-status.ts';
import { describeResize, resizedContainers, resizeRefusal } from './resize.ts';
import { type NodeParts, subjectOf, Tenant } from './tenant.ts';

const ACTIONS_PER_TURN = 8;
/** A kubelet takes up to this long to answer an edit, and clients that read a pod and write it back count on that. */
const EDIT_REPORT_MS = 1000;
const MOUNT_RETRY = { firstMs: 500, longestMs: 122_000 };

/** With the uid, because a pod's containers can outlast it while another pod takes its name. */
export const podKey = (pod: PodIdentity): string => `${keyOf(pod)} ${pod.uid}`;

const isEdited = ({ metadata: { generation, deletionTimestamp }, status }: Pod): boolean =>
  !deletionTimestamp && (status.observedGeneration ?? generation) !== generation;

/** Makes the runtime agree with each pod's spec, and each pod's status with the runtime. */
export class PodWorker {
  enqueue: Enqueue = () => {};
  readonly #node: NodeParts;
  readonly #pods: Collection<Pod>;
  readonly #nodeObject: () => Node | undefined;
  /** By uid. */
  readonly #tenants = new Map<string, Tenant>();
  /** The pods whose containers are being started or stopped, and for each the last report that was begun meanwhile. */
  readonly #busy = new Map<string, Promise<unknown>>();
  /** The keys of the pods whose resize waits for room. */
  readonly #deferred = new Set<string>();

  constructor(node: NodeParts, pods: Collection<Pod>, nodeObject: () => Node | undefined) {
    this.#node = node;
    this.#pods = pods;
    this.#nodeObject = nodeObject;
  }

  /** A deletion cannot wait for the pod's turn if that is taken up by a long pull, or a longer grace period. */
  notice({ object: pod, old, current }: Change<Pod>): void {
    const { uid = '', deletionGracePeriodSeconds: grace } = pod.metadata;
    this.enqueue(podKey(pod.metadata));
    for (const key of this.#deferred) this.enqueue(key);
    if (current && grace === old?.metadata.deletionGracePeriodSeconds) return;
    this.#tenants.get(uid)?.work?.abort();
    if (!this.#busy.has(uid) || !this.#node.runtime.live) return;
    const seconds = Math.max(MIN_GRACE_SECONDS, current ? Number(grace ?? 0) : 0);
    for (const { name } of containersOf(pod)) this.#node.runtime.stopContainer(uid, name, seconds).catch(() => {});
  }

  /** Something has changed on the node's side. If the pod is busy, it is reported without waiting for that to end. */
  wake(pod: PodIdentity): void {
    const { uid = '' } = pod;
    const last = this.#busy.get(uid);
    if (last)
      this.#busy.set(
        uid,
        last.then(() => this.#report(keyOf(pod), uid)).catch(() => {}),
      );
    this.enqueue(podKey(pod));
  }

  async observe(pod: Pod): Promise<PodState> {
    const tenant = this.#tenants.get(pod.metadata.uid ?? '');
    return tenant?.observe(pod) ?? { pod, sandbox: await this.#node.runtime.findSandbox(pod) };
  }

  async reconcile(key: string): Promise<Outcome> {
    const [name = '', uid = ''] = key.split(' ');
    const pod = this.#pods.cache.get(name);
    this.#deferred.delete(key);
    if (pod?.metadata.uid !== uid) return this.#remove(uid);
    const tenant = this.#tenants.get(uid) ?? (await this.#admit(pod));
    if (!tenant) return;
    if (resizedContainers(pod.spec, tenant.allocated).length > 0) await this.#resize(tenant, pod);
    else {
      tenant.allocated = pod.spec;
      tenant.pendingResize = undefined;
    }

    const { activity, clock } = this.#node.context;
    this.#busy.set(uid, Promise.resolve());
    const converging = this.#converge(tenant, pod);
    // Work that takes a while, such as a pull, is reported as under way. Work that is done at once costs one write.
    const patience =
      this.#node.runtime.live && isEdited(pod) ? sleep(EDIT_REPORT_MS, undefined, { ref: false }) : activity.turn();
    const [quick] = await Promise.allSettled([Promise.race([converging, patience])]);
    if (quick.status === 'rejected' || quick.value === undefined)
      this.#busy.set(
        uid,
        this.#report(name, uid).catch(() => {}),
      );
    await Promise.allSettled([converging]);
    const reporting = this.#busy.get(uid);
    this.#busy.delete(uid);
    await reporting;
    const wakeAt = await converging;
    const reported = await this.#report(name, uid);
    if (reported && isPodTerminal(reported)) await tenant.releaseVolumes(reported);
    if (reported?.metadata.deletionTimestamp && isPodTerminal(reported)) {
      const released = reported.metadata.deletionGracePeriodSeconds === 0;
      if (!released) await this.#pods.delete(reported, { gracePeriodSeconds: 0 });
    }
    return { requeueAfter: wakeAt < Infinity ? wakeAt - clock.now() : undefined };
  }

  /** What the node's other pods hold. */
  #others({ metadata, spec }: Pod): PodSpec[] {
    return this.#pods.cache.by(byNode, spec.nodeName).flatMap((other) => {
      if (other.metadata.uid === metadata.uid || isPodTerminal(other)) return [];
      const tenant = this.#tenants.get(other.metadata.uid ?? '');
      return tenant?.allocated ?? (other.status.startTime ? allocatedSpec(other) : []);
    });
  }

  async #resize(tenant: Tenant, pod: Pod): Promise<void> {
    const node = this.#nodeObject();
    if (!node || isPodTerminal(pod)) return;
    tenant.pendingResize = resizeRefusal(pod.spec, node, this.#others(pod));
    if (tenant.pendingResize?.reason === 'Deferred') this.#deferred.add(podKey(pod.metadata));
    if (tenant.pendingResize) return;
    await tenant.allocate(pod);
    this.#node.context.events.normal(subjectOf(pod), 'ResizeCompleted', describeResize(pod.spec));
  }

  async #admit(pod: Pod): Promise<Tenant | undefined> {
    const { events, clock } = this.#node.context;
    const { machine } = this.#node.runtime;
    if (pod.spec.restartPolicy !== 'Always' && !isPodTerminal(pod) && ranElsewhere(pod, machine)) {
      await this.#pods.update({ ...pod, status: lostStatus(pod, clock.now()) }, 'status');
      return undefined;
    }
    const node = this.#nodeObject();
    const isNew = node && !pod.status.startTime && !isPodTerminal(pod);
    const refusal = isNew && (unsupported(pod.spec, machine) ?? refusalOf(pod, node, this.#others(pod)));
    if (refusal) {
      const { qosClass } = pod.status;
      const status = {
        phase: 'Failed',
        reason: refusal.reason,
        message: `Pod was rejected: ${refusal.message}`,
        qosClass,
        observedGeneration: pod.metadata.generation,
        startTime: formatTime(clock.now()),
      };
      await this.#pods.update({ ...pod, status }, 'status');
      events.warning(subjectOf(pod), refusal.reason, refusal.message);
      return undefined;
    }
    const { namespace, name, uid = '' } = pod.metadata;
    const tenant = new Tenant(this.#node, pod, () => this.wake({ namespace, name, uid }));
    this.#tenants.set(uid, tenant);
    return tenant;
  }

  async #remove(uid: string): Promise<void> {
    const { runtime } = this.#node;
    this.#tenants.get(uid)?.dismiss();
    this.#tenants.delete(uid);
    await runtime.removeSandbox(uid);
    if (runtime.live) await removePodFolder(runtime.live.directory, uid);
  }

  /** Acts until there is nothing to do for now, and resolves to the time when there will be. */
  async #converge(tenant: Tenant, pod: Pod): Promise<number> {
    const { activity, events, clock, signal } = this.#node.context;
    let state = await tenant.observe(pod);
    const isOver = isEnding(state, membersOf(state), clock.now());
    const { problems = [], wakeAt: renewAt = Infinity } = isOver
      ? {}
      : await tenant.provisions.sync(state.pod, state.sandbox?.address);
    for (const problem of problems) events.warning(subjectOf(pod), 'FailedMount', problem);
    tenant.mountFailures = problems.length > 0 ? tenant.mountFailures + 1 : 0;
    const syncAt = problems.length > 0 ? clock.now() + backOffDelay(MOUNT_RETRY, tenant.mountFailures) : renewAt;
    for (; ; state = await tenant.observe(state.pod)) {
      signal.throwIfAborted();
      const { actions, backingOff, wakeAt } = plan(state, clock.now());
      if (actions.length === 0 || (problems.length > 0 && !state.sandbox)) {
        for (const member of backingOff) announceBackOff(tenant, pod, member);
        return Math.min(wakeAt, syncAt);
      }
      // Containers start in the order of the spec, but their grace periods run side by side.
      for (const [index, action] of actions.filter(({ type }) => type !== 'stop').entries()) {
        if ((index + 1) % ACTIONS_PER_TURN === 0) await activity.turn();
        await perform(tenant, state, action);
      }
      await Promise.all(actions.filter(({ type }) => type === 'stop').map((action) => perform(tenant, state, action)));
      // A newer pod has its own turn coming.
      if (this.#pods.cache.get(keyOf(pod.metadata))?.metadata.deletionTimestamp !== pod.metadata.deletionTimestamp)
        return Infinity;
    }
  }

  async #report(name: string, uid: string): Promise<Pod | undefined> {
    const pod = this.#pods.cache.get(name);
    if (pod?.metadata.uid !== uid) return undefined;
    const state = await this.observe(pod);
    // Once the runtime has forgotten a finished pod, its status is the only record of how it ended.
    if (isPodTerminal(pod) && !state.sandbox) return pod;
    // A kubelet stops a container and starts its successor between two reports, so the pod stays ready.
    if (this.#busy.has(uid) && membersOf(state).some(isBeingReplaced)) return pod;
    const { clock, events } = this.#node.context;
    const status = podStatus(state, this.#node.runtime.machine.address, clock.now());
    if (deepEqual(status, pod.status)) return pod;
    const reported = await this.#pods.update({ ...pod, status }, 'status');
    if (status.reason && status.reason !== EVICTED && status.reason !== pod.status.reason)
      events.normal(subjectOf(pod), status.reason, status.message ?? '');
    return reported;
  }
}
