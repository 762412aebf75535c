// The rules that carry Services' traffic. They are one table, whose chains are replaced whole.
import type { Address } from '../../api/service-map.ts';
import type { DnsPorts } from './dns.ts';
import { affinitySeconds, type Route } from './services.ts';

export const TABLE = 'ip coracle';
/** Link-local, so that it can be no Service's. */
export const NAMESERVER = '169.254.20.10';

export interface Topology {
  nodeName: string;
  address: string;
  podCidr: string;
  /** Where this node answers for names. */
  dnsPorts: DnsPorts;
}

const isAddress = (text: string | undefined): text is string => /^\d{1,3}(\.\d{1,3}){3}$/.test(text ?? '');

function usableBackends({ backends, hinted = backends }: Route, isLocalOnly: boolean, nodeName: string): Address[] {
  return (isLocalOnly ? backends : hinted).filter(
    (each) => isAddress(each.host) && (!isLocalOnly || each.nodeName === nodeName),
  );
}

/** The set of the clients that session affinity binds to one backend of a Service's port. */
const clientsOf = ({ clusterIP, port }: Route, backend: Address): string =>
  ['clients', clusterIP, port.protocol, port.port, backend.host, backend.port].join('_');

/** To be tried in order. */
function verdictsOf(route: Route, backends: Address[]): string[] {
  const seconds = affinitySeconds(route.service);
  if (seconds === undefined) {
    const choices = backends.map(({ host, port }, index) => `${index} : ${host} . ${port}`);
    return [`dnat ip addr . port to numgen random mod ${backends.length} map { ${choices.join(', ')} }`];
  }
  const bindTo = (backend: Address): string =>
    `update @${clientsOf(route, backend)} { ip saddr timeout ${seconds}s } dnat to ${backend.host}:${backend.port}`;
  return [
    ...backends.map((backend) => `ip saddr @${clientsOf(route, backend)} ${bindTo(backend)}`),
    ...backends.map((backend, index) => `numgen random mod ${backends.length - index} 0 ${bindTo(backend)}`),
  ];
}

const declareSet = (name: string): string => `set ${name} { type ipv4_addr; flags dynamic, timeout; }`;
const setsIn = (rules: string): Set<string> => new Set(rules.match(/(?<=^set )\S+/gm));

/** The script that goes from the rules applied last, if any, to new ones. Sets that both have keep their clients. */
export function replaceRules(applied: string, rules: string): string {
  const kept = setsIn(rules);
  const stale = [...setsIn(applied)].filter((name) => !kept.has(name));
  // Each thing is declared before it is removed, in case it has gone.
  return [
    `table ${TABLE} {\n${stale.map(declareSet).join('\n')}\n}`,
    `${applied ? 'flush' : 'delete'} table ${TABLE}`,
    ...stale.map((name) => `delete set ${TABLE} ${name}`),
    rules,
  ].join('\n');
}

/** `peerCidrs` are the ranges of the other nodes' pods. */
export function rulesFor(routes: readonly Route[], here: Topology, peerCidrs: readonly string[] = []): string {
  const { nodeName, address, podCidr, dnsPorts } = here;
  const translations = Object.entries(dnsPorts).map(
    ([protocol, port]) => `ip daddr ${NAMESERVER} ${protocol} dport 53 dnat to ${address}:${port}`,
  );
  const refusals: string[] = [];
  const sets = new Set<string>();
  for (const route of routes) {
    const { spec, status } = route.service;
    const { port, nodePort, protocol = 'TCP' } = route.port;
    const to = (number: number): string => `${protocol.toLowerCase()} dport ${number}`;
    const outer = [...(spec.externalIPs ?? []), ...(status.loadBalancer.ingress ?? []).map(({ ip }) => ip)].filter(
      isAddress,
    );
    const entrances: [match: string, policy?: string][] = [
      [`ip daddr ${route.clusterIP} ${to(port)}`, spec.internalTrafficPolicy],
      ...outer.map((ip): [string, string?] => [`ip daddr ${ip} ${to(port)}`, spec.externalTrafficPolicy]),
    ];
    if (nodePort)
      entrances.push([`fib daddr type local ip daddr != 127.0.0.0/8 ${to(nodePort)}`, spec.externalTrafficPolicy]);
    for (const [match, policy] of entrances) {
      const backends = usableBackends(route, policy === 'Local', nodeName);
      if (backends.length === 0) refusals.push(`ct state new ${match} reject`);
      else for (const verdict of verdictsOf(route, backends)) translations.push(`${match} ${verdict}`);
      if (affinitySeconds(route.service)) for (const backend of backends) sets.add(clientsOf(route, backend));
    }
  }
  const locals = new Set(
    routes.flatMap(({ backends }) =>
      backends.flatMap((each) => (each.nodeName === nodeName && isAddress(each.host) ? each.host : [])),
    ),
  );
  // An answer has to come back through this node to be translated again, even if it is from a pod to itself.
  const disguises = [
    ...[...locals].map((ip) => `ip saddr ${ip} ip daddr ${ip} masquerade`),
    `ct status dnat ip saddr != ${podCidr} ip daddr != ${podCidr} masquerade`,
    ...[podCidr, ...peerCidrs].map((cidr) => `ip daddr ${cidr} return`),
    `ip saddr ${podCidr} masquerade`,
  ];
  const chain = (name: string, rules: string[]): string => `chain ${name} {\n${rules.join('\n')}\n}`;
  const hooked = (type: string, hook: string, priority: number, rules: string[]): string =>
    chain(`${type}_${hook}`, [`type ${type} hook ${hook} priority ${priority};`, ...rules]);
  return `table ${TABLE} {\n${[
    ...[...sets].map(declareSet),
    chain('services', translations),
    chain('refusals', refusals),
    ...['prerouting', 'output'].map((hook) => hooked('nat', hook, -100, ['jump services'])),
    hooked('nat', 'postrouting', 100, disguises),
    ...['input', 'forward', 'output'].map((hook) => hooked('filter', hook, 0, ['jump refusals'])),
  ].join('\n')}\n}\n`;
}
