// The prepared cluster that every run is a copy of.
import type { Deployment } from '../../api/generated/apps-v1.ts';
import type { KubeObject } from '../../api/object.ts';
import { assembleCluster, partsOf } from '../../cluster/assemble.ts';
import type { Cluster } from '../../cluster/cluster.ts';
import { nodesRecord } from '../../cluster/identity.ts';
import type { Settings } from '../../cluster/settings.ts';
import { Watchdog } from '../../runtime/process/tree.ts';
import type { Image } from '../../storage/image.ts';
import { placeOf } from '../../storage/journal.ts';
import { atRevision } from '../../storage/store.ts';
import { CheckError } from '../result.ts';
import type { Place } from '../state.ts';
import { CommandOperator } from './command-operator.ts';
import { atRest, isOperatorDeployment, isPartOf, PodOperator } from './pod-operator.ts';
import { Session } from './session.ts';

/** Each run counts its revisions from another start, so that a field which holds one is seen to vary. */
const REVISIONS_APART = 100_003;
const WEBHOOKS = ['MutatingAdmissionWebhook', 'ValidatingAdmissionWebhook'];

export interface WorkbenchOptions {
  settings: Settings;
  command: readonly string[];
  serviceAccount?: string;
}

export class Workbench {
  /** Ends the runs that begin from now on. */
  signal: AbortSignal;
  /** Whether the operator has ever made a request, in the runs that have ended. */
  hasHeard = false;
  readonly #options: WorkbenchOptions;
  readonly #watchdog = new Watchdog();
  readonly #open = new Set<Session>();
  readonly #others = new Set<Cluster>();
  #settings: Settings;
  #image: Image = { time: 0, contents: [] };
  #deployments: Deployment[] = [];
  #runs = 0;

  constructor(options: WorkbenchOptions, signal: AbortSignal) {
    this.signal = signal;
    this.#options = options;
    this.#settings = options.settings;
  }

  get hasPod(): boolean {
    return this.#deployments.length > 0;
  }

  /** Whether a second operator could not run beside the first, whatever it does. */
  get isExclusive(): boolean {
    return this.hasPod || this.#settings.port !== undefined;
  }

  get base(): Map<Place, KubeObject> {
    return new Map(this.#image.contents.map((write) => [placeOf(write), write.object as KubeObject]));
  }

  /** Applies the manifests, with every pod simulated. */
  async prepare(): Promise<void> {
    const { settings, command, serviceAccount } = this.#options;
    const { manifests, from, images, runtime, ...rest } = settings;
    const cluster = await assembleCluster({ ...rest, manifests, from });
    this.#others.add(cluster);
    await cluster.settled();
    const { plane, snapshots, nodes, settings: opened } = partsOf(cluster);
    if (opened.origin?.dump) throw new CheckError('a dump is served as it is, so no operator can be checked on one');
    const { contents } = snapshots.take();
    if (
      serviceAccount &&
      !contents.some(({ collection, key }) => collection === 'serviceaccounts' && key === serviceAccount)
    )
      throw new CheckError(
        `there is no ServiceAccount ${serviceAccount}: give its manifests, with its roles, to -f or -k`,
      );
    const own = command.length ? [] : contents.filter((write) => isOperatorDeployment(images, write));
    if (!command.length && !own.length)
      throw new CheckError(
        "give the operator's command after --, or its Deployment to -f or -k and its image under `images` in the config file",
      );
    for (const { key } of own) {
      const deployment = (await plane.store.get('deployments', key)) as Deployment;
      this.#deployments.push(deployment);
      await plane.store.put('deployments', key, atRest(deployment), {
        expected: Number(deployment.metadata.resourceVersion),
      });
    }
    await cluster.settled();
    this.#settings = { ...rest, images, runtime, credentials: { ...plane.credentials, ...nodesRecord(nodes) } };
    this.keep(cluster);
    await cluster.stop();
  }

  /** Later runs begin with what this cluster has now. */
  keep(cluster: Cluster): void {
    const { time, kubernetesVersion, contents } = partsOf(cluster).snapshots.take();
    this.#image = { time, kubernetesVersion, contents: contents.filter(({ collection }) => collection !== 'events') };
  }

  #copy(settings: Settings): Promise<Cluster> {
    const revision = ++this.#runs * REVISIONS_APART + 1_000_000;
    const contents = this.#image.contents.map((write) =>
      write.collection === 'namespaces' && write.key === 'kube-public'
        ? { ...write, object: atRevision(write.object as KubeObject, revision) }
        : write,
    );
    return assembleCluster({ ...settings, origin: { image: { ...this.#image, time: Date.now(), contents } } });
  }

  /** A cluster for dry runs, in which nothing runs. */
  async openDry(): Promise<Cluster> {
    const { credentials, featureGates, runtimeConfig } = this.#settings;
    const cluster = await this.#copy({
      credentials,
      featureGates,
      runtimeConfig,
      apiOnly: true,
      disableAdmissionPlugins: WEBHOOKS,
    });
    this.#others.add(cluster);
    return cluster;
  }

  async open(): Promise<Session> {
    const { command, serviceAccount } = this.#options;
    const { signal } = this;
    signal.throwIfAborted();
    const cluster = await this.#copy(this.#settings);
    await cluster.settled();
    const operator = command.length
      ? new CommandOperator(cluster, command, serviceAccount, this.#watchdog)
      : new PodOperator(cluster, this.#deployments);
    const session = new Session(cluster, operator, (object) => isPartOf(this.#deployments, object), signal);
    this.#open.add(session);
    return session;
  }

  async close(session: Session): Promise<void> {
    if (!this.#open.delete(session)) return;
    this.hasHeard ||= session.traffic.requests.length > 0;
    if (session.operator instanceof CommandOperator) await session.operator.kill();
    await session.cluster.stop();
  }

  async closeAll(): Promise<void> {
    await Promise.allSettled([
      ...[...this.#open].map((each) => this.close(each)),
      ...[...this.#others].map(({ stop }) => stop()),
    ]);
    await this.#watchdog.close();
  }
}
