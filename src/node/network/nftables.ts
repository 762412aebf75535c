// The rules that carry Services' traffic. They are one table, which is replaced whole.
import type { DnsPorts } from './dns.ts';
import type { Route } from './services.ts';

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

function verdictOf(
  { service, backends, hinted = backends }: Route,
  isLocalOnly: boolean,
  nodeName: string,
): string | undefined {
  const usable = (isLocalOnly ? backends : hinted).filter(
    (each) => isAddress(each.host) && (!isLocalOnly || each.nodeName === nodeName),
  );
  if (usable.length === 0) return undefined;
  const choice = service.spec.sessionAffinity === 'ClientIP' ? 'jhash ip saddr' : 'numgen random';
  return `dnat ip addr . port to ${choice} mod ${usable.length} map { ${usable.map(({ host, port }, index) => `${index} : ${host} . ${port}`).join(', ')} }`;
}

export function rulesFor(routes: readonly Route[], { nodeName, address, podCidr, dnsPorts }: Topology): string {
  const translations = Object.entries(dnsPorts).map(
    ([protocol, port]) => `ip daddr ${NAMESERVER} ${protocol} dport 53 dnat to ${address}:${port}`,
  );
  const refusals: string[] = [];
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
      const verdict = verdictOf(route, policy === 'Local', nodeName);
      if (verdict) translations.push(`${match} ${verdict}`);
      else refusals.push(`ct state new ${match} reject`);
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
    `ct status dnat ip saddr != 10.128.0.0/9 ip daddr != ${podCidr} masquerade`,
    `ip saddr ${podCidr} ip daddr != 10.128.0.0/9 masquerade`,
  ];
  const chain = (name: string, rules: string[]): string => `chain ${name} {\n${rules.join('\n')}\n}`;
  const hooked = (type: string, hook: string, priority: number, rules: string[]): string =>
    chain(`${type}_${hook}`, [`type ${type} hook ${hook} priority ${priority};`, ...rules]);
  return `table ${TABLE}\ndelete table ${TABLE}\ntable ${TABLE} {\n${[
    chain('services', translations),
    chain('refusals', refusals),
    ...['prerouting', 'output'].map((hook) => hooked('nat', hook, -100, ['jump services'])),
    hooked('nat', 'postrouting', 100, disguises),
    ...['input', 'forward', 'output'].map((hook) => hooked('filter', hook, 0, ['jump refusals'])),
  ].join('\n')}\n}\n`;
}
