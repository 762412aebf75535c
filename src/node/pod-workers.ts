import type { Node, Pod, PodSpec } from '../api/generated/core-v1.ts';
import { keyOf } from '../api/object.ts';
import type { Change } from '../client/cache.ts';
import type { Collection } from '../client/collection.ts';
import type { Enqueue, Outcome } from '../client/controller.ts';
import { byNode } from '../client/indexes.ts';
import { allocatedSpec } from '../rules/pod-resize.ts';
import { isPodTerminal } from '../rules/pod-status.ts';
import { ranElsewhere } from '../runtime/recovery.ts';
import { type MixedNode, type NodeRuntime, type PodIdentity, runtimeOf } from '../runtime/runtime.ts';
import { refusalOf, unsupported } from './admission.ts';
import type { PodState } from './life-cycle.ts';
import { type ManagedPod, type NodeParts, subjectOf } from './managed-pod.ts';
import { removePodFolder } from './pod-folders.ts';
import { lostStatus, rejectedStatus } from './pod-status.ts';
import { PodWorker } from './pod-worker.ts';
import { describeResize, resizedContainers, resizeRefusal } from './resize.ts';

type WholeNode = Omit<NodeParts, 'runtime'> & { runtime: NodeRuntime | MixedNode };

/** With the uid, because a pod's containers can outlast it while another pod takes its name. */
export const podKey = (pod: PodIdentity): string => `${keyOf(pod)} ${pod.uid}`;

/** Admits the pods and resizes for which the node has room, and keeps a worker for each pod. */
export class PodWorkers {
  enqueue: Enqueue = () => {};
  readonly #node: WholeNode;
  readonly #pods: Collection<Pod>;
  readonly #nodeObject: () => Node | undefined;
  /** By uid. */
  readonly #workers = new Map<string | undefined, PodWorker>();
  /** The keys of the pods whose resize waits for room. */
  readonly #deferred = new Set<string>();

  constructor(node: WholeNode, pods: Collection<Pod>, nodeObject: () => Node | undefined) {
    this.#node = node;
    this.#pods = pods;
    this.#nodeObject = nodeObject;
  }

  /** Something has changed on the API server's side. */
  notice({ object: pod, old, current }: Change<Pod>): void {
    const { uid, deletionGracePeriodSeconds: grace } = pod.metadata;
    this.enqueue(podKey(pod.metadata));
    for (const key of this.#deferred) this.enqueue(key);
    if (current && grace === old?.metadata.deletionGracePeriodSeconds) return;
    this.#workers.get(uid)?.interrupt(pod, current ? Number(grace ?? 0) : 0);
  }

  /** Something has changed on the node's side. If the pod is busy, it is reported without waiting for that to end. */
  readonly wake = (pod: PodIdentity): void => {
    this.#workers.get(pod.uid)?.status.reportProgress();
    this.enqueue(podKey(pod));
  };

  async observe(pod: Pod): Promise<PodState> {
    const worker = this.#workers.get(pod.metadata.uid);
    return worker?.managed.observe(pod) ?? { pod, sandbox: await runtimeOf(this.#node.runtime, pod).findSandbox(pod) };
  }

  async reconcile(key: string): Promise<Outcome> {
    const [name = '', uid = ''] = key.split(' ');
    const pod = this.#pods.cache.get(name);
    this.#deferred.delete(key);
    if (pod?.metadata.uid !== uid) return this.#remove(uid);
    const worker = this.#workers.get(uid) ?? (await this.#admit(pod));
    if (!worker) return;
    const { managed } = worker;
    if (resizedContainers(pod.spec, managed.allocated).length > 0) await this.#resize(managed, pod);
    else {
      managed.allocated = pod.spec;
      managed.pendingResize = undefined;
    }
    return worker.sync(pod);
  }

  /** What the node's other pods hold. */
  #others({ metadata, spec }: Pod): PodSpec[] {
    return this.#pods.cache.by(byNode, spec.nodeName).flatMap((other) => {
      if (other.metadata.uid === metadata.uid || isPodTerminal(other)) return [];
      const worker = this.#workers.get(other.metadata.uid);
      return worker?.managed.allocated ?? (other.status.startTime ? allocatedSpec(other) : []);
    });
  }

  async #resize(managed: ManagedPod, pod: Pod): Promise<void> {
    const node = this.#nodeObject();
    if (!node || isPodTerminal(pod)) return;
    managed.pendingResize = resizeRefusal(pod.spec, node, this.#others(pod));
    if (managed.pendingResize?.reason === 'Deferred') this.#deferred.add(podKey(pod.metadata));
    if (managed.pendingResize) return;
    await managed.allocate(pod);
    this.#node.context.events.normal(subjectOf(pod), 'ResizeCompleted', describeResize(pod.spec));
  }

  /** Nothing is awaited between the check for room and the new worker, or two pods could take the same room. */
  async #admit(pod: Pod): Promise<PodWorker | undefined> {
    const { events, clock } = this.#node.context;
    const runtime = runtimeOf(this.#node.runtime, pod);
    if (pod.spec.restartPolicy !== 'Always' && !isPodTerminal(pod) && ranElsewhere(pod, runtime)) {
      await this.#pods.update({ ...pod, status: lostStatus(pod, clock.now()) }, 'status');
      return undefined;
    }
    const node = this.#nodeObject();
    const isNew = node && !pod.status.startTime && !isPodTerminal(pod);
    const refusal = isNew && (unsupported(pod.spec, runtime) ?? refusalOf(pod, node, this.#others(pod)));
    if (refusal) {
      await this.#pods.update({ ...pod, status: rejectedStatus(pod, refusal, clock.now()) }, 'status');
      events.warning(subjectOf(pod), refusal.reason, refusal.message);
      return undefined;
    }
    const worker = new PodWorker({ ...this.#node, runtime }, this.#pods, pod, this.wake);
    this.#workers.set(pod.metadata.uid, worker);
    return worker;
  }

  async #remove(uid: string): Promise<void> {
    const { runtime } = this.#node;
    this.#workers.get(uid)?.managed.dispose();
    this.#workers.delete(uid);
    await runtime.removeSandbox(uid);
    if (runtime.live) await removePodFolder(runtime.live.directory, uid);
  }
}
