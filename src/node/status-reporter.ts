import type { Pod } from '../api/generated/core-v1.ts';
import { keyOf } from '../api/object.ts';
import { deepEqual } from '../base/json.ts';
import type { Collection } from '../client/collection.ts';
import { isPodTerminal } from '../rules/pod-status.ts';
import type { PodIdentity } from '../runtime/runtime.ts';
import { withoutGated } from './gated-status.ts';
import { isBeingReplaced, membersOf } from './life-cycle.ts';
import { type ManagedPod, subjectOf } from './managed-pod.ts';
import { EVICTED, podStatus } from './pod-status.ts';

/** Writes one pod's status. The reports of a sync that is under way go one after another, and before its last. */
export class StatusReporter {
  readonly #pods: Collection<Pod>;
  readonly #managed: ManagedPod;
  readonly #identity: PodIdentity;
  #isSyncing = false;
  #queue: Promise<unknown> = Promise.resolve();

  constructor(pods: Collection<Pod>, managed: ManagedPod, identity: PodIdentity) {
    this.#pods = pods;
    this.#managed = managed;
    this.#identity = identity;
  }

  /** The pod's containers are being started or stopped. */
  get isSyncing(): boolean {
    return this.#isSyncing;
  }

  beginSync(): void {
    this.#isSyncing = true;
  }

  /** Does nothing between syncs. A failure is dropped, since the sync ends with a report of its own. */
  reportProgress(): void {
    if (this.#isSyncing) this.#queue = this.#queue.then(async () => void (await this.report())).catch(() => {});
  }

  /** Resolves once the reports of progress are written. */
  endSync(): Promise<unknown> {
    this.#isSyncing = false;
    return this.#queue;
  }

  /** Resolves to the pod as it is now stored, unless it has gone. */
  async report(): Promise<Pod | undefined> {
    const pod = this.#pods.cache.get(keyOf(this.#identity));
    if (!pod || pod.metadata.uid !== this.#identity.uid) return undefined;
    const state = await this.#managed.observe(pod);
    // Once the runtime has forgotten a finished pod, its status is the only record of how it ended.
    if (isPodTerminal(pod) && !state.sandbox) return pod;
    // A kubelet stops a container and starts its successor between two reports, so the pod stays ready.
    if (this.#isSyncing && membersOf(state).some(isBeingReplaced)) return pod;
    const { context, runtime } = this.#managed.node;
    const status = withoutGated(podStatus(state, runtime.machine.address, context.clock.now()), context.release);
    if (deepEqual(status, pod.status)) return pod;
    const reported = await this.#pods.update({ ...pod, status }, 'status');
    if (status.reason && status.reason !== EVICTED && status.reason !== pod.status.reason)
      context.events.normal(subjectOf(pod), status.reason, status.message ?? '');
    return reported;
  }
}
