import type { Container, ObjectReference, Pod, PodSpec } from '../api/generated/core-v1.ts';
import type { ControllerContext } from '../client/controller.ts';
import { allocatedSpec } from '../rules/pod-resize.ts';
import { isPodTerminal } from '../rules/pod-status.ts';
import type { NodeRuntime, Run } from '../runtime/runtime.ts';
import type { Refusal } from './admission.ts';
import { References } from './inputs/references.ts';
import { type Member, membersOf, type PodState, type StartFailure } from './life-cycle.ts';
import type { PodNetwork } from './network/pod-network.ts';
import { removeVolumes } from './pod-folders.ts';
import { livePodSetup, type PodSetup, simulatedPodSetup } from './pod-setup.ts';
import { EVICTED } from './pod-status.ts';
import { Prober } from './probes/prober.ts';
import { needsRestart, resizedContainers, withAllocation } from './resize.ts';
import { terminationMessage } from './termination-message.ts';
import { limitedVolumes, untilOverLimit } from './volumes/size-limits.ts';

const LISTS = {
  init: 'initContainers',
  sidecar: 'initContainers',
  main: 'containers',
  ephemeral: 'ephemeralContainers',
};

export interface NodeParts {
  context: ControllerContext;
  /** The pod's own, on a node that has several. */
  runtime: NodeRuntime;
  /** Absent if nothing really runs. */
  network?: PodNetwork;
}

export function subjectOf(
  { metadata: { namespace, name, uid, resourceVersion } }: Pod,
  member?: Member,
): ObjectReference {
  const fieldPath = member && `spec.${LISTS[member.role]}{${member.container.name}}`;
  return { kind: 'Pod', namespace, name, uid, apiVersion: 'v1', resourceVersion, fieldPath };
}

/** What the agent knows of one pod, beyond what the API and the runtime keep. */
export class ManagedPod {
  readonly node: NodeParts;
  readonly references: References;
  readonly setup: PodSetup;
  /** By container name. */
  readonly startFailures = new Map<string, StartFailure>();
  /** How often in a row its volumes could not be made, or its claims were not ready. */
  mountFailures = 0;
  /** What is under way that the pod's deletion should cut short. */
  work: AbortController | undefined;
  /** The spec whose resources the node has agreed to. */
  allocated: PodSpec;
  pendingResize: Refusal | undefined;
  resizedRuns: string[] | undefined;
  readonly #wake: () => void;
  /** Why the pod is being evicted. */
  #eviction: string | undefined;
  #measuring: AbortController | undefined;
  #isReleased = false;
  #probers: Map<string, { id: string; prober: Prober }> | undefined;
  #terminationMessage: Map<string, string> | undefined;

  constructor(node: NodeParts, pod: Pod, wake: () => void) {
    const { context, runtime, network } = node;
    this.node = node;
    this.#wake = wake;
    this.allocated = allocatedSpec(pod);
    this.references = new References(context, pod.metadata.namespace, () => {
      for (const [name, startFailure] of this.startFailures) this.startFailures.set(name, { ...startFailure, at: 0 });
      wake();
    });
    const { lookUp } = this.references;
    this.setup =
      runtime.live && network
        ? livePodSetup(context, runtime.machine, lookUp, runtime.live, network)
        : simulatedPodSetup(context, runtime.machine, lookUp);
    if (runtime.live && !isPodTerminal(pod) && limitedVolumes(pod).length > 0)
      void this.#enforceLimits(runtime.live.directory, pod);
  }

  async #enforceLimits(directory: string, pod: Pod): Promise<void> {
    const { events, log, signal } = this.node.context;
    const measuring = new AbortController();
    this.#measuring = measuring;
    signal.addEventListener('abort', () => measuring.abort(), { signal: measuring.signal });
    try {
      this.#eviction = await untilOverLimit(directory, pod, measuring.signal);
      events.warning(subjectOf(pod), EVICTED, this.#eviction);
      this.work?.abort();
      this.#wake();
    } catch (error) {
      if (!measuring.signal.aborted) log.error(error, 'Could not measure an emptyDir');
    }
  }

  /** A pod that has ended keeps its logs, but not its volumes. */
  async releaseVolumes({ metadata }: Pod): Promise<void> {
    const { live } = this.node.runtime;
    this.#measuring?.abort();
    if (live && !this.#isReleased) await removeVolumes(live.directory, metadata.uid ?? '');
    this.#isReleased = true;
  }

  /** The runtime's view, with what probes have found and what containers said as they ended. */
  async observe(written: Pod): Promise<PodState> {
    const pod = withAllocation(written, this.allocated);
    const { runtime } = this.node;
    const sandbox = await runtime.findSandbox(pod);
    const { startFailures, pendingResize, resizedRuns } = this;
    const state = {
      pod,
      sandbox,
      startFailures,
      pendingResize,
      resizedRuns,
      eviction: isPodTerminal(pod) ? undefined : this.#eviction,
    };
    if (!sandbox) return state;
    const runs = new Map<string, Run>();
    const messages = new Map<string, string>();
    for (const member of membersOf(state)) {
      const { container, run } = member;
      if (!run) continue;
      const previous = run.previous && (await this.#withTerminationMessage(pod, container, run.previous, messages));
      const findings = this.#findings(pod, member, run, sandbox.address);
      runs.set(container.name, {
        ...(await this.#withTerminationMessage(pod, container, run, messages)),
        ...findings,
        previous,
      });
    }
    this.#terminationMessage = messages.size > 0 ? messages : undefined;
    return { ...state, sandbox: { ...sandbox, runs } };
  }

  async #withTerminationMessage(pod: Pod, container: Container, run: Run, messages: Map<string, string>): Promise<Run> {
    if (!run.exit) return run;
    const message =
      this.#terminationMessage?.get(run.id) ?? (await terminationMessage(this.node.runtime, pod, container, run));
    messages.set(run.id, message);
    return { ...run, exit: { ...run.exit, message } };
  }

  #findings(pod: Pod, member: Member, run: Run, address = ''): Partial<Run> | undefined {
    const { context, runtime } = this.node;
    const { container } = member;
    const hasProbes = container.startupProbe || container.readinessProbe || container.livenessProbe;
    if (!runtime.live || !hasProbes || runtime.simulates?.(container)) return undefined;
    this.#probers ??= new Map();
    let held = this.#probers.get(container.name);
    if (held?.id !== run.id) {
      held?.prober.stop();
      const statuses = [...(pod.status.initContainerStatuses ?? []), ...(pod.status.containerStatuses ?? [])];
      const prober = new Prober({
        clock: context.clock,
        subject: {
          live: runtime.live,
          uid: pod.metadata.uid ?? '',
          address,
          container,
          kubeletVersion: context.release.version,
        },
        run,
        reported: statuses.find(({ name }) => name === container.name),
        warn: (message) => context.events.warning(subjectOf(pod, member), 'Unhealthy', message),
        onChange: this.#wake,
      });
      held = { id: run.id, prober };
      this.#probers.set(container.name, held);
    }
    if (run.exit) held.prober.stop();
    else if (pod.metadata.deletionTimestamp) held.prober.stop(['startup', 'liveness']);
    return held.prober.findings;
  }

  /** Gives the pod the resources in its spec. */
  async allocate(pod: Pod): Promise<void> {
    const { sandbox } = await this.observe(pod);
    const restarting = resizedContainers(pod.spec, this.allocated).filter((each) => needsRestart(each, this.allocated));
    const ids = restarting.flatMap(({ name }) => sandbox?.runs.get(name)?.id ?? []);
    const earlier = [...(sandbox?.runs.values() ?? [])]
      .map(({ id }) => id)
      .filter((id) => this.resizedRuns?.includes(id));
    this.resizedRuns = [...earlier, ...ids];
    this.allocated = pod.spec;
  }

  dispose(): void {
    this.#measuring?.abort();
    this.references.release();
    for (const { prober } of this.#probers?.values() ?? []) prober.stop();
  }
}
