// An operator that is the host-process pod of its own Deployment.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Deployment } from '../../api/generated/apps-v1.ts';
import type { Container, Pod } from '../../api/generated/core-v1.ts';
import { hasLabels } from '../../api/label-selector.ts';
import { type KubeObject, keyOf } from '../../api/object.ts';
import { partsOf } from '../../cluster/assemble.ts';
import type { Cluster } from '../../cluster/cluster.ts';
import type { ClusterOptions } from '../../cluster/options.ts';
import { matchesImage } from '../../rules/image-name.ts';
import type { Write } from '../../storage/journal.ts';
import { revisionOf } from '../../storage/store.ts';
import { LogTail, type Operator } from './operator.ts';

const LOG_MS = 2000;

const isMapped = (images: ClusterOptions['images'], { image = '' }: Container): boolean =>
  Object.keys(images ?? {}).some((pattern) => matchesImage(pattern, image));

export const isOperatorDeployment = (images: ClusterOptions['images'], { collection, object }: Write): boolean =>
  collection === 'deployments' &&
  !!(object as Deployment).spec.template.spec.containers?.some((each) => isMapped(images, each));

/** With no pod, and without the probes, whose delays would be most of each plan. */
export function atRest(deployment: Deployment): Deployment {
  const { template } = deployment.spec;
  const containers =
    template.spec.containers?.map(({ readinessProbe, livenessProbe, startupProbe, ...rest }) => rest) ?? null;
  return {
    ...deployment,
    spec: { ...deployment.spec, replicas: 0, template: { ...template, spec: { ...template.spec, containers } } },
  };
}

/** Whether an object is one of these Deployments, or one of their ReplicaSets or pods. */
export const isPartOf = (deployments: readonly Deployment[], { kind, metadata }: KubeObject): boolean =>
  deployments.some(
    (each) =>
      each.metadata.namespace === metadata.namespace &&
      (kind === 'Deployment'
        ? each.metadata.name === metadata.name
        : (kind === 'Pod' || kind === 'ReplicaSet') && hasLabels(each.spec.template.metadata.labels, metadata.labels)),
  );

export class PodOperator implements Operator {
  exit: string | undefined;
  readonly #cluster: Cluster;
  readonly #deployments: readonly Deployment[];
  readonly #tail = new LogTail();
  readonly #pods = new Map<string, Pod>();
  #isWanted = false;

  constructor(cluster: Cluster, deployments: readonly Deployment[]) {
    this.#cluster = cluster;
    this.#deployments = deployments;
    partsOf(cluster).plane.store.observe((collection, { key, object }) => {
      if (collection !== 'pods') return;
      if (!object) this.#pods.delete(key);
      else if (isPartOf(deployments, object)) this.#notice(key, object as Pod);
    });
  }

  #notice(key: string, pod: Pod): void {
    this.#pods.set(key, pod);
    const [end] = (pod.status.containerStatuses ?? []).flatMap(
      ({ state, lastState }) => state.terminated ?? lastState.terminated ?? [],
    );
    if (end && this.#isWanted && !pod.metadata.deletionTimestamp)
      this.exit ??= `with code ${end.exitCode}${end.message ? `: ${end.message}` : ''}`;
  }

  /** It goes straight to the store, since the operator's own webhooks may be asked otherwise. */
  async #scale(replicas: number): Promise<void> {
    const { store } = partsOf(this.#cluster).plane;
    for (const { metadata } of this.#deployments) {
      for (let isDone = false; !isDone; ) {
        const old = (await store.get('deployments', keyOf(metadata))) as Deployment | undefined;
        if (!old) break;
        const generation = Number(old.metadata.generation) + 1;
        const next = { ...old, metadata: { ...old.metadata, generation }, spec: { ...old.spec, replicas } };
        isDone = !!(await store.put('deployments', keyOf(metadata), next, { expected: revisionOf(old) }));
      }
    }
  }

  async start(): Promise<void> {
    this.#isWanted = true;
    await this.#scale(1);
  }

  async kill(): Promise<void> {
    if (!this.#isWanted) return;
    this.#isWanted = false;
    const { components } = partsOf(this.#cluster);
    for (const pod of this.#pods.values()) this.#tail.add(await this.#output(pod));
    this.#tail.add('\n[killed by coracle check]\n');
    // A node that is suspended does not start the container again.
    const resumes = [...(components.workers?.nodes.values() ?? [])].map((node) => node.suspend());
    for (const pod of this.#pods.values())
      for (const { name } of pod.spec.containers ?? []) await components.node(pod.spec.nodeName ?? '')?.kill(pod, name);
    await this.#scale(0);
    await Promise.race([this.#cluster.settled(), sleep(LOG_MS, undefined, { ref: false })]);
    for (const [key, pod] of this.#pods) await partsOf(this.#cluster).plane.store.delete('pods', key, revisionOf(pod));
    for (const resume of resumes) resume();
    await Promise.race([this.#cluster.settled(), sleep(LOG_MS, undefined, { ref: false })]);
  }

  async #output(pod: Pod): Promise<string> {
    const { components, settings } = partsOf(this.#cluster);
    const node = components.node(pod.spec.nodeName ?? '');
    let text = '';
    for (const { name } of pod.spec.containers?.filter((each) => isMapped(settings.images, each)) ?? []) {
      const { lastState, state } = pod.status.containerStatuses?.find((each) => each.name === name) ?? {};
      if (state?.waiting) text += `[${name} is waiting: ${state.waiting.reason} ${state.waiting.message ?? ''}]\n`;
      if (!node || !state || (state.waiting && !lastState?.terminated)) continue;
      const options = { previous: !!lastState?.terminated && !state.terminated, tailLines: 400 };
      for await (const chunk of await node.logs(pod, name, options, AbortSignal.timeout(LOG_MS)).catch(() => []))
        text += chunk;
    }
    return text;
  }

  async log(): Promise<string[]> {
    const tail = new LogTail();
    tail.add(`${this.#tail.lines().join('\n')}\n`);
    for (const pod of this.#isWanted ? this.#pods.values() : []) tail.add(await this.#output(pod));
    return tail.lines();
  }
}
