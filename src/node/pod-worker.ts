import { setTimeout as sleep } from 'node:timers/promises';
import type { Pod } from '../api/generated/core-v1.ts';
import { keyOf } from '../api/object.ts';
import { backOffDelay } from '../base/back-off.ts';
import type { Collection } from '../client/collection.ts';
import type { Outcome } from '../client/controller.ts';
import { containersOf } from '../rules/containers.ts';
import { isPodTerminal } from '../rules/pod-status.ts';
import type { PodIdentity } from '../runtime/runtime.ts';
import { prepareClaims } from './device-claims.ts';
import { isEnding, membersOf, plan } from './life-cycle.ts';
import { ManagedPod, type NodeParts, subjectOf } from './managed-pod.ts';
import { announceBackOff, MIN_GRACE_SECONDS, perform } from './pod-actions.ts';
import { missingSecretAdvice } from './simulation/advice.ts';
import { StatusReporter } from './status-reporter.ts';

const ACTIONS_PER_TURN = 8;
/** A kubelet takes up to this long to answer an edit, and clients that read a pod and write it back count on that. */
const EDIT_REPORT_MS = 1000;
const MOUNT_RETRY = { firstMs: 500, longestMs: 122_000 };

const isEdited = ({ metadata: { generation, deletionTimestamp }, status }: Pod): boolean =>
  !deletionTimestamp && (status.observedGeneration ?? generation) !== generation;

/** Makes the runtime agree with one pod's spec, and the pod's status with the runtime. */
export class PodWorker {
  readonly managed: ManagedPod;
  readonly status: StatusReporter;
  readonly #pods: Collection<Pod>;

  constructor(node: NodeParts, pods: Collection<Pod>, pod: Pod, wake: (pod: PodIdentity) => void) {
    const { namespace, name, uid } = pod.metadata;
    const identity = { namespace, name, uid };
    this.#pods = pods;
    this.managed = new ManagedPod(node, pod, () => wake(identity));
    this.status = new StatusReporter(pods, this.managed, identity);
  }

  /** A deletion cannot wait for the pod's turn if that is taken up by a long pull, or a longer grace period. */
  interrupt(pod: Pod, graceSeconds: number): void {
    const { runtime } = this.managed.node;
    this.managed.work?.abort();
    if (!this.status.isSyncing || !runtime.live) return;
    const seconds = Math.max(MIN_GRACE_SECONDS, graceSeconds);
    for (const { name } of containersOf(pod))
      runtime.stopContainer(pod.metadata.uid ?? '', name, seconds).catch(() => {});
  }

  /** The work queue sees to it that only one runs at a time. */
  async sync(pod: Pod): Promise<Outcome> {
    const { context, runtime } = this.managed.node;
    this.status.beginSync();
    const converging = this.#converge(pod);
    // Work that takes a while, such as a pull, is reported as under way. Work that is done at once costs one write.
    const patience =
      runtime.live && isEdited(pod) ? sleep(EDIT_REPORT_MS, undefined, { ref: false }) : context.activity.turn();
    const [quick] = await Promise.allSettled([Promise.race([converging, patience])]);
    if (quick.status === 'rejected' || quick.value === undefined) this.status.reportProgress();
    await Promise.allSettled([converging]);
    await this.status.endSync();
    const wakeAt = await converging;
    const reported = await this.status.report();
    if (reported && isPodTerminal(reported)) await this.#finish(reported);
    return { requeueAfter: wakeAt < Infinity ? wakeAt - context.clock.now() : undefined };
  }

  async #finish(pod: Pod): Promise<void> {
    const { deletionTimestamp, deletionGracePeriodSeconds } = pod.metadata;
    await this.managed.releaseVolumes(pod);
    if (deletionTimestamp && deletionGracePeriodSeconds !== 0) await this.#pods.delete(pod, { gracePeriodSeconds: 0 });
  }

  /** Acts until there is nothing to do for now, and resolves to the time when there will be. */
  async #converge(pod: Pod): Promise<number> {
    const { managed } = this;
    const { activity, events, clock, signal } = managed.node.context;
    let state = await managed.observe(pod);
    const isOver = isEnding(state, membersOf(state), clock.now());
    const { problems = [], wakeAt: renewAt = Infinity } = isOver
      ? {}
      : await managed.setup.sync(state.pod, state.sandbox?.address);
    for (const problem of problems) {
      const advice = missingSecretAdvice(managed.node.runtime, problem);
      events.warning(subjectOf(pod), 'FailedMount', advice ? `${problem} (${advice})` : problem);
    }
    const needsClaims = pod.spec.resourceClaims && !isOver && !state.sandbox && problems.length === 0;
    const isHeld = needsClaims ? !(await prepareClaims(managed.node, pod)) : problems.length > 0;
    managed.mountFailures = isHeld ? managed.mountFailures + 1 : 0;
    const syncAt = isHeld ? clock.now() + backOffDelay(MOUNT_RETRY, managed.mountFailures) : renewAt;
    for (; ; state = await managed.observe(state.pod)) {
      signal.throwIfAborted();
      const { actions, backingOff, wakeAt } = plan(state, clock.now());
      if (actions.length === 0 || (isHeld && !state.sandbox)) {
        for (const member of backingOff) announceBackOff(managed, pod, member);
        return Math.min(wakeAt, syncAt);
      }
      // Containers start in the order of the spec, but their grace periods run side by side.
      for (const [index, action] of actions.filter(({ type }) => type !== 'stop').entries()) {
        if ((index + 1) % ACTIONS_PER_TURN === 0) await activity.turn();
        await perform(managed, state, action);
      }
      await Promise.all(actions.filter(({ type }) => type === 'stop').map((action) => perform(managed, state, action)));
      // A newer pod has its own turn coming.
      if (this.#pods.cache.get(keyOf(pod.metadata))?.metadata.deletionTimestamp !== pod.metadata.deletionTimestamp)
        return Infinity;
    }
  }
}
