import type { Pod } from '../api/generated/core-v1.ts';
import { matchesSelector } from '../api/label-selector.ts';
import type { Counts, NodeInfo } from './cluster-state.ts';
import { type ClusterView, type Filter, labelOf, type Scorer, unresolvable, unschedulable } from './plugin.ts';
import type { Term } from './pod-info.ts';

function namespacesOf({ namespaces = [], namespaceSelector }: Term, view: ClusterView): string[] {
  const all = namespaceSelector ? view.namespaces.list() : [];
  const chosen = all.filter(({ metadata }) => matchesSelector(namespaceSelector, metadata.labels));
  return [...namespaces, ...chosen.map(({ metadata }) => metadata.name ?? '')];
}

/** A test for the pods that match every one of the terms, and a key that stands for it. */
function matcher(terms: readonly Term[], view: ClusterView): [key: string, matches: (pod: Pod) => boolean] {
  const parts = terms.map((term) => ({ selector: term.labelSelector, namespaces: namespacesOf(term, view) }));
  const matches = ({ metadata: { namespace = '', labels } }: Pod): boolean =>
    parts.every(({ selector, namespaces }) => namespaces.includes(namespace) && matchesSelector(selector, labels));
  return [JSON.stringify(parts), matches];
}

/** How many of the counted pods share a node's value of the term's topology key. */
function neighbours({ topologyKey }: Term, counts: Counts, { state }: ClusterView): (nodeInfo: NodeInfo) => number {
  const domains = new Map<string | undefined, number>();
  for (const [name, count] of counts) {
    const nodeInfo = state.nodeInfo(name);
    const domain = nodeInfo && labelOf(nodeInfo, topologyKey);
    if (domain !== undefined) domains.set(domain, (domains.get(domain) ?? 0) + count);
  }
  return (nodeInfo) => domains.get(labelOf(nodeInfo, topologyKey)) ?? 0;
}

const matchingNeighbours = (term: Term, view: ClusterView): ((nodeInfo: NodeInfo) => number) =>
  neighbours(term, view.state.countPods(...matcher([term], view)), view);

/** The terms of the pods that are placed, which speak of this one. */
const termsAbout = (pod: Pod, view: ClusterView, wanted: (term: Term) => boolean): { term: Term; counts: Counts }[] =>
  view.state.terms.filter(({ term }) => wanted(term) && matcher([term], view)[1](pod));

const forbids = ({ isRequired, weight }: Term): boolean => isRequired && weight < 0;

export const podAffinity: Filter = ({ pod, terms }, view) => {
  const needs = terms.filter(({ isRequired, weight }) => isRequired && weight > 0);
  const shunned = terms.filter(forbids).map((term) => matchingNeighbours(term, view));
  const shunning = termsAbout(pod, view, forbids).map(({ term, counts }) => neighbours(term, counts, view));
  if (needs.length + shunned.length + shunning.length === 0) return undefined;

  const [key, matches] = matcher(needs, view);
  const company = needs.map((term) => neighbours(term, view.state.countPods(key, matches), view));
  // The first of a group that wants to be together has to go somewhere.
  const isFirst = matches(pod) && !company.some((near) => view.state.nodeInfos.some(near));
  return (nodeInfo) => {
    const isLabelled = needs.every(({ topologyKey }) => labelOf(nodeInfo, topologyKey) !== undefined);
    if (!isLabelled || !(isFirst || company.every((near) => near(nodeInfo))))
      return unresolvable("node(s) didn't match pod affinity rules");
    if (shunned.some((near) => near(nodeInfo))) return unschedulable("node(s) didn't match pod anti-affinity rules");
    return shunning.some((near) => near(nodeInfo))
      ? unschedulable("node(s) didn't satisfy existing pods anti-affinity rules")
      : undefined;
  };
};

export const preferredPodAffinity: Scorer = ({ pod, terms }, nodeInfos, view) => {
  const pulls = [
    ...terms.filter((term) => !term.isRequired).map((term) => ({ term, near: matchingNeighbours(term, view) })),
    ...termsAbout(pod, view, (term) => !forbids(term)).map(({ term, counts }) => ({
      term,
      near: neighbours(term, counts, view),
    })),
  ];
  if (pulls.length === 0) return undefined;
  const sums = nodeInfos.map((nodeInfo) =>
    pulls.reduce((sum, { term, near }) => sum + term.weight * near(nodeInfo), 0),
  );
  const least = Math.min(...sums);
  const most = Math.max(...sums);
  return most > least ? sums.map((sum) => (sum - least) / (most - least)) : undefined;
};
