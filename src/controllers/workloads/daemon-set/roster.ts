import type { DaemonSet } from '../../../api/generated/apps-v1.ts';
import type { Node, Pod, PodSpec } from '../../../api/generated/core-v1.ts';
import { Deadlines } from '../../../base/deadlines.ts';
import { Heap } from '../../../base/heap.ts';
import { bySelector } from '../dependents.ts';
import { REVISION_HASH } from '../history.ts';
import type { PodRoster } from '../rosters.ts';
import { daemonSpec, type Fit, fitOf, targetOf } from './daemon-pod.ts';
import { type Assessment, assess, COUNTS, type Counts, type Rollout } from './site.ts';

/** A node, or the name of a missing one, with the pods that are meant for it. */
interface Site {
  name: string;
  fit?: Fit;
  /** Nodes take their turns in the order in which they came. */
  order: number;
  pods: Set<Pod>;
  assessment?: Assessment;
}

export interface NodeAssessment extends Assessment {
  name: string;
}

export interface Survey {
  counts: Counts;
  /** When another pod becomes available. */
  nextAt: number;
  /** The nodes on which something is to be done at once. */
  pending(): NodeAssessment[];
  /** The first nodes that have an outdated pod. */
  outdated(count: number): NodeAssessment[];
}

const described = (sites: Site[]): NodeAssessment[] =>
  sites.flatMap(({ name, assessment }) => (assessment ? { ...assessment, name } : []));

/** The nodes and pods of one generation of a DaemonSet. A node is assessed again only when something on it changes. */
export class Roster implements PodRoster {
  /** By name: those that its selector no longer matches. */
  readonly strays = new Map<string, Pod>();
  readonly #set: DaemonSet;
  readonly #spec: PodSpec;
  readonly #pods = new Map<string, Pod>();
  readonly #revisions = new Map<string, number>();
  readonly #sites = new Map<string, Site>();
  readonly #changed = new Set<Site>();
  readonly #warming = new Deadlines<Site>();
  readonly #pending = new Set<Site>();
  readonly #outdated = new Heap<Site>((a, b) => a.order < b.order);
  readonly #counts: Counts = { scheduled: 0, misscheduled: 0, ready: 0, updated: 0, available: 0, rolling: 0 };
  #rollout: Rollout | undefined;
  #desired = 0;
  #nodesSeen = 0;

  constructor(set: DaemonSet, nodes: readonly Node[], pods: readonly Pod[]) {
    this.#set = set;
    this.#spec = daemonSpec(set);
    for (const node of nodes) this.putNode(node.metadata.name ?? '', node);
    for (const pod of pods) this.put(pod.metadata.name ?? '', pod);
  }

  /** How many nodes should run the daemon. */
  get desired(): number {
    return this.#desired;
  }

  hasRevision(hash: string): boolean {
    return !!this.#revisions.get(hash);
  }

  put(name: string, pod?: Pod): void {
    const old = this.#pods.get(name);
    if (old) this.#count(old, -1);
    this.#pods.delete(name);
    this.strays.delete(name);
    if (!pod) return;
    this.#count(pod, 1);
    this.#pods.set(name, pod);
    if (!bySelector(this.#set, pod)) this.strays.set(name, pod);
  }

  putNode(name: string, node?: Node): void {
    const site = this.#reopen(name);
    if (site.fit === 'run') this.#desired--;
    if (!site.fit) site.order = ++this.#nodesSeen;
    site.fit = node && fitOf(this.#spec, node);
    if (site.fit === 'run') this.#desired++;
  }

  /** It holds until the next change. */
  survey(rollout: Rollout, now: number): Survey {
    const isSame = this.#rollout?.hash === rollout.hash && this.#rollout.surges === rollout.surges;
    this.#rollout = rollout;
    for (const { name } of isSame ? this.#warming.takeDue(now) : this.#sites.values()) this.#reopen(name);
    for (const site of this.#changed) {
      if (site.fit || site.pods.size > 0) this.#record(site, assess(rollout, site.fit, [...site.pods], now));
      else this.#sites.delete(site.name);
    }
    this.#changed.clear();
    return {
      counts: this.#counts,
      nextAt: this.#warming.next,
      pending: () => described([...this.#pending].sort((a, b) => a.order - b.order)),
      outdated: (count) => described(this.#outdated.leading(count)),
    };
  }

  #count(pod: Pod, sign: 1 | -1): void {
    const hash = pod.metadata.labels?.[REVISION_HASH] ?? '';
    this.#revisions.set(hash, (this.#revisions.get(hash) ?? 0) + sign);
    const { pods } = this.#reopen(targetOf(pod) ?? '');
    if (sign > 0) pods.add(pod);
    else pods.delete(pod);
  }

  #record(site: Site, assessment: Assessment): void {
    site.assessment = assessment;
    for (const count of COUNTS) this.#counts[count] += assessment.counts[count];
    if (assessment.create || assessment.delete.length + assessment.ended.length > 0) this.#pending.add(site);
    if (assessment.outdated) this.#outdated.add(site);
    if (assessment.nextAt < Infinity) this.#warming.set(site, assessment.nextAt);
  }

  /** Withdraws what was recorded of a site, which the next survey will assess. */
  #reopen(name: string): Site {
    const site = this.#sites.get(name) ?? { name, order: 0, pods: new Set() };
    this.#sites.set(name, site);
    this.#changed.add(site);
    for (const count of COUNTS) this.#counts[count] -= site.assessment?.counts[count] ?? 0;
    site.assessment = undefined;
    this.#pending.delete(site);
    this.#outdated.delete(site);
    this.#warming.delete(site);
    return site;
  }
}
