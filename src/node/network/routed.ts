// Services, names and routes for pods that have networks of their own: what kube-proxy and CoreDNS do elsewhere.
import { execFile } from 'node:child_process';
import fs from 'node:fs';
import type { Node, Pod } from '../../api/generated/core-v1.ts';
import { cidrContains, parseCidr, parseIp } from '../../api/ip.ts';
import type { Address } from '../../api/service-map.ts';
import { DOMAIN } from '../../rules/containers.ts';
import { readIfPresent } from '../../runtime/host.ts';
import type { DnsConfig } from '../../runtime/runtime.ts';
import { serveNames } from './dns.ts';
import { NAMESERVER, replaceRules, rulesFor, TABLE, type Topology } from './nftables.ts';
import { openRelay } from './relay.ts';
import { type Directory, isApiService, routesOf } from './services.ts';

/** Marks our routes, so that they can be told from all others. */
const PROTOCOL = ['proto', '77'];
/** A resolver reads no more. */
const MAX_NAMESERVERS = 3;
const MAX_SEARCHES = 32;

function run(program: string, args: string[], input = ''): Promise<string> {
  const env = { ...process.env, PATH: `${process.env.PATH}:/usr/sbin:/sbin` };
  return new Promise((resolve, reject) => {
    const child = execFile(program, args, { env }, (error, stdout, stderr) =>
      error
        ? reject(new Error(`${program} ${args.join(' ')} failed: ${stderr.trim() || error.message}`))
        : resolve(stdout),
    );
    child.stdin?.on('error', () => {}).end(input);
  });
}

export function resolverOf({ metadata, spec }: Pod): DnsConfig {
  const { dnsPolicy, dnsConfig, hostNetwork } = spec;
  const lines =
    dnsPolicy === 'None'
      ? []
      : readIfPresent('/etc/resolv.conf')
          .split('\n')
          .map((line) => line.trim().split(/\s+/));
  const words = (keyword: string): string[] => lines.flatMap(([first, ...rest]) => (first === keyword ? rest : []));
  const searches = words('search')
    .map((domain) => domain.replace(/\.$/, ''))
    .filter(Boolean);
  const isClustered = dnsPolicy === 'ClusterFirstWithHostNet' || (dnsPolicy === 'ClusterFirst' && !hostNetwork);
  const base = isClustered
    ? {
        servers: [NAMESERVER],
        searches: [`${metadata.namespace}.svc.${DOMAIN}`, `svc.${DOMAIN}`, DOMAIN, ...searches],
        options: ['ndots:5'],
      }
    : { servers: words('nameserver'), searches, options: words('options') };
  const added = dnsConfig?.options?.map(({ name, value }) => (value ? `${name}:${value}` : (name ?? ''))) ?? [];
  return {
    servers: [...new Set([...base.servers, ...(dnsConfig?.nameservers ?? [])])].slice(0, MAX_NAMESERVERS),
    searches: [...new Set([...base.searches, ...(dnsConfig?.searches ?? [])])].slice(0, MAX_SEARCHES),
    options: [...new Map([...base.options, ...added].map((option) => [option.split(':')[0], option])).values()],
  };
}

export interface RoutedNetwork {
  sync(nodes: readonly Node[], serviceCidrs: readonly string[]): Promise<void>;
  close(discard: boolean): Promise<void>;
}

export async function routedNetwork(
  directory: Directory,
  here: Omit<Topology, 'dnsPorts'>,
  apiServer: Address,
  signal: AbortSignal,
): Promise<RoutedNetwork> {
  const { address, podCidr, nodeName } = here;
  const range = parseCidr(podCidr);
  const isOurs = (from: string): boolean =>
    from === address || [parseIp(from)].some((ip) => ip && range && cidrContains(range, ip));
  fs.writeFileSync('/proc/sys/net/ipv4/ip_forward', '1');
  // Or the answer of a pod on the same bridge would go back untranslated.
  await fs.promises.writeFile('/proc/sys/net/bridge/bridge-nf-call-iptables', '1').catch((cause) => {
    throw new Error('Services need the kernel module br_netfilter', { cause });
  });
  const dnsPorts = await serveNames({ ...directory, isOurs }, address, signal);
  // The API server may listen on loopback alone, which no container can reach.
  const relay = await openRelay({ host: address, port: 0 }, (from) => (isOurs(from) ? apiServer : undefined));
  const applied = { rules: '', routes: '' };

  async function setRoutes(wanted: string[][]): Promise<void> {
    const present = (await run('ip', ['-4', 'route', 'show', ...PROTOCOL]))
      .split('\n')
      .flatMap((line) => line.split(' ')[0] || []);
    for (const cidr of present)
      if (!wanted.some(([each]) => each?.replace('/32', '') === cidr))
        await run('ip', ['route', 'del', cidr, ...PROTOCOL]);
    // A range that someone else already routes is left to them.
    for (const route of wanted)
      await run('ip', ['route', present.includes(route[0] ?? '') ? 'replace' : 'add', ...route, ...PROTOCOL]).catch(
        (error) => /File exists/.test(error.message) || Promise.reject(error),
      );
  }

  return {
    async sync(nodes, serviceCidrs) {
      const node = nodes.find(({ metadata }) => metadata.name === nodeName);
      const routes = routesOf(directory, node).map((route) =>
        isApiService(route.service) ? { ...route, backends: [{ host: address, port: relay.port }] } : route,
      );
      const peers = nodes.flatMap(({ metadata, spec, status }) => {
        const via = status.addresses?.find(({ type }) => type === 'InternalIP')?.address ?? '';
        const isReal = /^(?!simulated:|process:)./.test(status.nodeInfo.containerRuntimeVersion);
        return metadata.name !== nodeName &&
          isReal &&
          spec.podCIDR?.includes('.') &&
          parseIp(via)?.family === 4 &&
          via !== address
          ? [[spec.podCIDR, 'via', via]]
          : [];
      });
      const rules = rulesFor(
        routes,
        { ...here, dnsPorts },
        peers.map(([cidr = '']) => cidr),
      );
      if (rules !== applied.rules) await run('nft', ['-f', '-'], replaceRules(applied.rules, rules));
      applied.rules = rules;

      // A packet needs some route before it can be translated, and a machine need not have a default one.
      const virtual = [...serviceCidrs.filter((cidr) => cidr.includes('.')), `${NAMESERVER}/32`].map((cidr) => [
        cidr,
        'dev',
        'lo',
        'src',
        address,
      ]);
      const wanted = [...virtual, ...peers];
      if (String(wanted) !== applied.routes) await setRoutes(wanted);
      applied.routes = String(wanted);
    },
    async close(discard) {
      relay.close();
      if (discard) await Promise.allSettled([run('nft', ['delete', 'table', ...TABLE.split(' ')]), setRoutes([])]);
    },
  };
}
