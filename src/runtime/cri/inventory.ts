// What the runtime has of ours. containerd 1.6 sends no events, so it is asked, and only while there is something.
import type { PodIdentity, Run, Sandbox } from '../runtime.ts';
import { CREATED, type CriClient, type CriSandbox, type CriStatus, RUNNING, unlessGone } from './client.ts';
import { OWNER, POD_UID, REQUESTED_IMAGE, STREAK } from './configs.ts';

export interface PodRecord {
  identity: PodIdentity;
  /** The latest is the last. */
  sandboxes: (CriSandbox & { address?: string })[];
  containers: CriStatus[];
}

const byAttempt = (a: { metadata: { attempt?: number } }, b: typeof a): number =>
  (a.metadata.attempt ?? 0) - (b.metadata.attempt ?? 0);
const millis = (nanos: number | bigint = 0): number => Math.floor(Number(nanos) / 1e6);
const stateOf = (items: { id: string; state?: number }[]): string =>
  items
    .map(({ id, state }) => `${id} ${state}`)
    .sort()
    .join();

function runOf(status: CriStatus, previous: Run | undefined, scheme: string): Run {
  const { id, metadata, annotations, exitCode: code = 0, reason = 'Unknown', message } = status;
  return {
    id: `${scheme}://${id}`,
    image: { name: status.image?.image ?? '', id: status.imageRef ?? '', bytes: 0 },
    requestedImage: annotations[REQUESTED_IMAGE],
    restartCount: metadata.attempt ?? 0,
    streak: Number(annotations[STREAK]),
    startedAt: millis(status.startedAt),
    exit: status.state === RUNNING ? undefined : { code, reason, message, finishedAt: millis(status.finishedAt) },
    previous: previous && { ...previous, previous: undefined },
  };
}

export function sandboxOf({ sandboxes, containers }: PodRecord, scheme: string): Sandbox {
  const runs = new Map<string, Run>();
  for (const status of containers.filter(({ state = CREATED }) => state !== CREATED))
    runs.set(status.metadata.name, runOf(status, runs.get(status.metadata.name), scheme));
  const latest = sandboxes.at(-1);
  return { ready: !!latest && !latest.state, address: latest?.address, runs };
}

export class Inventory {
  readonly pods = new Map<string, PodRecord>();
  readonly #cri: CriClient;
  readonly #owner: string;
  /** By uid, so that an older reading never overwrites a newer. */
  readonly #readings = new Map<string, Promise<void>>();

  constructor(cri: CriClient, owner: string) {
    this.#cri = cri;
    this.#owner = owner;
  }

  running(uid: string, name: string | undefined): CriStatus | undefined {
    return this.pods.get(uid)?.containers.find(({ metadata, state }) => metadata.name === name && state === RUNNING);
  }

  async #list(uid?: string) {
    const filter = { labelSelector: { [OWNER]: this.#owner, ...(uid && { [POD_UID]: uid }) } };
    const [{ items = [] }, { containers = [] }] = await Promise.all([
      this.#cri.call('ListPodSandbox', { filter }),
      this.#cri.call('ListContainers', { filter }),
    ]);
    return { sandboxes: items.sort(byAttempt), containers: containers.sort(byAttempt) };
  }

  /** Reads again the pods in which something has changed, and returns them. */
  async relist(): Promise<PodIdentity[]> {
    const { sandboxes, containers } = await this.#list();
    const uids = new Set([...this.pods.keys(), ...sandboxes.map(({ metadata }) => metadata.uid)]);
    const changed: PodIdentity[] = [];
    for (const uid of uids) {
      const known = this.pods.get(uid);
      const found = [
        ...sandboxes.filter(({ metadata }) => metadata.uid === uid),
        ...containers.filter(({ labels }) => labels[POD_UID] === uid),
      ];
      if (known && stateOf([...known.sandboxes, ...known.containers]) === stateOf(found)) continue;
      await this.refresh(uid);
      changed.push(this.pods.get(uid)?.identity ?? known?.identity ?? {});
    }
    return changed;
  }

  async refresh(uid: string): Promise<void> {
    const reading = Promise.allSettled([this.#readings.get(uid)]).then(() => this.#read(uid));
    this.#readings.set(uid, reading);
    await reading.finally(() => this.#readings.get(uid) === reading && this.#readings.delete(uid));
  }

  async #read(uid: string): Promise<void> {
    const known = this.pods.get(uid);
    const listed = await this.#list(uid);
    const sandboxes = listed.sandboxes.map(async (sandbox) => {
      const address = known?.sandboxes.find(({ id }) => id === sandbox.id)?.address;
      if (address || sandbox.state) return { ...sandbox, address };
      const answer = await this.#cri.call('PodSandboxStatus', { podSandboxId: sandbox.id }).catch(unlessGone);
      return { ...sandbox, address: answer?.status.network?.ip };
    });
    const containers = listed.containers.map(async ({ id, state }) => {
      const same = known?.containers.find((each) => each.id === id && each.state === state);
      return same ?? (await this.#cri.call('ContainerStatus', { containerId: id }).catch(unlessGone))?.status ?? [];
    });
    const [all, statuses] = await Promise.all([Promise.all(sandboxes), Promise.all(containers)]);
    if (all[0]) this.pods.set(uid, { identity: all[0].metadata, sandboxes: all, containers: statuses.flat() });
    else this.pods.delete(uid);
  }
}
