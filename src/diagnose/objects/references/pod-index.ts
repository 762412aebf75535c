// The pods that there are or will be, by their labels.
import type { PodSpec } from '../../../api/generated/core-v1.ts';
import type { LabelSelector } from '../../../api/generated/meta-v1.ts';
import { formatSelector, matchesSelector } from '../../../api/label-selector.ts';
import { perObject } from '../../../base/lazy.ts';
import type { Inventory } from '../inventory.ts';
import { type Workload, workloadsOf } from '../workloads.ts';
import { MAX_COMPARED } from './near-miss.ts';

/** A template, or a pod, which may have labels and containers that its template lacks. */
export interface Candidate {
  workload: Workload;
  labels: Record<string, string>;
  spec: PodSpec;
  /** Then its ports are not known. */
  isPrinted?: boolean;
}

const ANYWHERE = '*';

class PodIndex {
  readonly #lists = new Map<string, Candidate[]>();
  readonly #selections = new Map<string, Candidate[]>();

  constructor(inventory: Inventory) {
    const workloads = [...workloadsOf(inventory).values()];
    for (const workload of workloads)
      this.#add({ workload, labels: workload.labels ?? {}, spec: workload.spec, isPrinted: workload.item.isPrinted });
    for (const workload of workloads) {
      const distinct = new Map(workload.pods.map((pod) => [JSON.stringify(pod.object.metadata.labels), pod]));
      for (const pod of distinct.values())
        if (pod !== workload.item)
          this.#add({
            workload,
            labels: pod.object.metadata.labels ?? {},
            spec: pod.object.spec,
            isPrinted: pod.isPrinted,
          });
    }
  }

  #add(candidate: Candidate): void {
    const { namespace, item } = candidate.workload;
    const terms = Object.entries(candidate.labels).map(([key, value]) => `${key}=${value}`);
    const keys = [
      ...['', `named ${item.object.metadata.name}`, ...terms].map((term) => `${namespace} ${term}`),
      ...terms.map((term) => `${ANYWHERE} ${term}`),
    ];
    for (const key of keys) {
      const list = this.#lists.get(key);
      if (list) list.push(candidate);
      else this.#lists.set(key, [candidate]);
    }
  }

  #list(namespace: string | undefined, term = ''): Candidate[] {
    return this.#lists.get(`${namespace} ${term}`) ?? [];
  }

  /** The first few that it selects, with templates before pods. Only those with its rarest label are looked at. */
  select(namespace: string | undefined, selector: LabelSelector): Candidate[] {
    const id = `${namespace} ${formatSelector(selector)}`;
    let selected = this.#selections.get(id);
    if (selected) return selected;
    const choices = [
      ...Object.entries(selector.matchLabels ?? {}).map(([key, value]) => ({ key, values: [value] })),
      ...(selector.matchExpressions ?? []).filter(({ operator }) => operator === 'In'),
    ].map(({ key, values = [] }) => values.map((value) => this.#list(namespace, `${key}=${value}`)));
    const sizeOf = (lists: Candidate[][]): number => lists.reduce((sum, { length }) => sum + length, 0);
    const [rarest = [this.#list(namespace)]] = choices.sort((a, b) => sizeOf(a) - sizeOf(b));
    selected = [];
    for (const list of rarest) {
      for (const each of list) {
        if (selected.length === MAX_COMPARED) break;
        if (matchesSelector(selector, each.labels)) selected.push(each);
      }
    }
    this.#selections.set(id, selected);
    return selected;
  }

  selectAnywhere(selector: LabelSelector): Candidate[] {
    return this.select(ANYWHERE, selector);
  }

  /** A bounded number among which to look for a near miss: those of that name, with any of the labels, or just there. */
  around(namespace: string | undefined, name: string | undefined, labels: Record<string, string>): Set<Candidate> {
    const terms = [`named ${name}`, ...Object.entries(labels).map(([key, value]) => `${key}=${value}`), ''];
    return new Set(terms.flatMap((term) => this.#list(namespace, term).slice(0, MAX_COMPARED)));
  }
}

export const podIndexOf = perObject((inventory: Inventory) => new PodIndex(inventory));
