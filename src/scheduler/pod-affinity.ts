import type { Pod } from '../api/generated/core-v1.ts';
import { matchesSelector } from '../api/label-selector.ts';
import type { Counts, Host } from './cluster-state.ts';
import type { Term } from './demand.ts';
import { type Filter, forNow, labelOf, never, type Scorer, type World } from './plugin.ts';

function namespacesOf({ namespaces = [], namespaceSelector }: Term, world: World): string[] {
  const all = namespaceSelector ? world.namespaces.list() : [];
  const chosen = all.filter(({ metadata }) => matchesSelector(namespaceSelector, metadata.labels));
  return [...namespaces, ...chosen.map(({ metadata }) => metadata.name ?? '')];
}

/** A test for the pods that match every one of the terms, and a key that stands for it. */
function matcher(terms: readonly Term[], world: World): [key: string, matches: (pod: Pod) => boolean] {
  const parts = terms.map((term) => ({ selector: term.labelSelector, namespaces: namespacesOf(term, world) }));
  const matches = ({ metadata: { namespace = '', labels } }: Pod): boolean =>
    parts.every(({ selector, namespaces }) => namespaces.includes(namespace) && matchesSelector(selector, labels));
  return [JSON.stringify(parts), matches];
}

/** How many of the counted pods share a node's value of the term's topology key. */
function neighbours({ topologyKey }: Term, counts: Counts, { state }: World): (host: Host) => number {
  const domains = new Map<string | undefined, number>();
  for (const [name, count] of counts) {
    const host = state.host(name);
    const domain = host && labelOf(host, topologyKey);
    if (domain !== undefined) domains.set(domain, (domains.get(domain) ?? 0) + count);
  }
  return (host) => domains.get(labelOf(host, topologyKey)) ?? 0;
}

const matchingNeighbours = (term: Term, world: World): ((host: Host) => number) =>
  neighbours(term, world.state.census(...matcher([term], world)), world);

/** The terms of the pods that are placed, which speak of this one. */
const termsAbout = (pod: Pod, world: World, wanted: (term: Term) => boolean): { term: Term; counts: Counts }[] =>
  world.state.terms.filter(({ term }) => wanted(term) && matcher([term], world)[1](pod));

const forbids = ({ isRequired, weight }: Term): boolean => isRequired && weight < 0;

export const podAffinity: Filter = ({ pod, terms }, world) => {
  const needs = terms.filter(({ isRequired, weight }) => isRequired && weight > 0);
  const shunned = terms.filter(forbids).map((term) => matchingNeighbours(term, world));
  const shunning = termsAbout(pod, world, forbids).map(({ term, counts }) => neighbours(term, counts, world));
  if (needs.length + shunned.length + shunning.length === 0) return undefined;

  const [key, matches] = matcher(needs, world);
  const company = needs.map((term) => neighbours(term, world.state.census(key, matches), world));
  // The first of a group that wants to be together has to go somewhere.
  const isFirst = matches(pod) && !company.some((near) => world.state.hosts.some(near));
  return (host) => {
    const isLabelled = needs.every(({ topologyKey }) => labelOf(host, topologyKey) !== undefined);
    if (!isLabelled || !(isFirst || company.every((near) => near(host))))
      return never("node(s) didn't match pod affinity rules");
    if (shunned.some((near) => near(host))) return forNow("node(s) didn't match pod anti-affinity rules");
    return shunning.some((near) => near(host))
      ? forNow("node(s) didn't satisfy existing pods anti-affinity rules")
      : undefined;
  };
};

export const preferredCompany: Scorer = ({ pod, terms }, hosts, world) => {
  const pulls = [
    ...terms.filter((term) => !term.isRequired).map((term) => ({ term, near: matchingNeighbours(term, world) })),
    ...termsAbout(pod, world, (term) => !forbids(term)).map(({ term, counts }) => ({
      term,
      near: neighbours(term, counts, world),
    })),
  ];
  if (pulls.length === 0) return undefined;
  const sums = hosts.map((host) => pulls.reduce((sum, { term, near }) => sum + term.weight * near(host), 0));
  const least = Math.min(...sums);
  const most = Math.max(...sums);
  return most > least ? sums.map((sum) => (sum - least) / (most - least)) : undefined;
};
