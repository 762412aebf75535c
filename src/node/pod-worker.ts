import type { Pod } from '../api/generated/core-v1.ts';
import { keyOf } from '../api/object.ts';
import { deepEqual } from '../base/json.ts';
import type { Collection } from '../client/collection.ts';
import type { ControllerContext, Outcome } from '../client/controller.ts';
import { isPodTerminal } from '../rules/pod-status.ts';
import type { NodeRuntime, PodIdentity } from '../runtime/runtime.ts';
import { type PodState, plan, type Setback } from './life-cycle.ts';
import { type ActionParts, announceBackOff, perform } from './pod-actions.ts';
import { podStatus } from './pod-status.ts';

/** With the uid, because a pod's containers can outlast it while another pod takes its name. */
export const podKey = (pod: PodIdentity): string => `${keyOf(pod)} ${pod.uid}`;

/** Makes the runtime agree with each pod's spec, and each pod's status with the runtime. */
export class PodWorker {
  readonly #context: ControllerContext;
  readonly #pods: Collection<Pod>;
  readonly #runtime: NodeRuntime;
  readonly #setbacks = new Map<string, Map<string, Setback>>();

  constructor(context: ControllerContext, pods: Collection<Pod>, runtime: NodeRuntime) {
    this.#context = context;
    this.#pods = pods;
    this.#runtime = runtime;
  }

  async reconcile(key: string): Promise<Outcome> {
    const [name = '', uid = ''] = key.split(' ');
    const pod = this.#pods.cache.get(name);
    if (pod?.metadata.uid !== uid) {
      this.#setbacks.delete(uid);
      return this.#runtime.removeSandbox(uid);
    }

    const { activity, clock } = this.#context;
    const converging = this.#converge(pod);
    // Work that takes a while, such as a pull, is reported as under way. Work that is done at once costs one write.
    const [quick] = await Promise.allSettled([Promise.race([converging, activity.turn()])]);
    const progress = quick.status === 'fulfilled' && quick.value !== undefined ? undefined : this.#report(name, uid);
    await Promise.allSettled([converging, progress]);
    const wakeAt = await converging;

    const reported = await this.#report(name, uid);
    if (reported?.metadata.deletionTimestamp && isPodTerminal(reported)) {
      const released = reported.metadata.deletionGracePeriodSeconds === 0;
      if (!released) await this.#pods.delete(reported, { gracePeriodSeconds: 0 });
    }
    return { requeueAfter: wakeAt < Infinity ? wakeAt - clock.now() : undefined };
  }

  async observe(pod: Pod): Promise<PodState> {
    const { uid = '' } = pod.metadata;
    return { pod, sandbox: await this.#runtime.findSandbox(pod), setbacks: this.#setbacks.get(uid) };
  }

  /** Acts until there is nothing to do for now, and resolves to the time when there will be. */
  async #converge(pod: Pod): Promise<number> {
    const { events, clock, signal } = this.#context;
    const { uid = '' } = pod.metadata;
    const setbacks = this.#setbacks.get(uid) ?? new Map();
    const reference = this.#pods.reference(pod);
    const parts: ActionParts = { runtime: this.#runtime, events, clock, pod, reference, setbacks };
    for (;;) {
      signal.throwIfAborted();
      const { actions, backingOff, wakeAt } = plan(await this.observe(pod), clock.now());
      if (actions.length === 0) {
        for (const member of backingOff) announceBackOff(parts, member);
        return wakeAt;
      }
      // Containers start in the order of the spec, but their grace periods run side by side.
      for (const action of actions) if (action.type !== 'stop') await perform(parts, action);
      await Promise.all(actions.filter(({ type }) => type === 'stop').map((action) => perform(parts, action)));
      if (setbacks.size > 0) this.#setbacks.set(uid, setbacks);
    }
  }

  async #report(name: string, uid: string): Promise<Pod | undefined> {
    const pod = this.#pods.cache.get(name);
    if (pod?.metadata.uid !== uid) return undefined;
    const state = await this.observe(pod);
    // Once the runtime has forgotten a finished pod, its status is the only record of how it ended.
    if (isPodTerminal(pod) && !state.sandbox) return pod;
    const { clock, events } = this.#context;
    const status = podStatus(state, this.#runtime.machine.address, clock.now());
    if (deepEqual(status, pod.status)) return pod;
    const reported = await this.#pods.update({ ...pod, status }, 'status');
    if (status.reason && status.reason !== pod.status.reason) {
      events.normal(this.#pods.reference(pod), status.reason, status.message ?? '');
    }
    return reported;
  }
}
