import fs from 'node:fs/promises';
import type { Pod } from '../../api/generated/core-v1.ts';
import { fullHostnameOf, hostnameOf } from '../../rules/containers.ts';
import type { PodNetwork } from './pod-network.ts';

const WELL_KNOWN = [
  '127.0.0.1\tlocalhost',
  '::1\tlocalhost ip6-localhost ip6-loopback',
  'fe00::0\tip6-localnet',
  'fe00::0\tip6-mcastprefix',
  'fe00::1\tip6-allnodes',
  'fe00::2\tip6-allrouters',
];

const textOf = (lines: string[]): string => lines.map((line) => `${line}\n`).join('');

/** A pod's /etc/hosts. On the host's network it begins as the machine's own. */
export async function hostsFileOf(pod: Pod, podIP: string, network: PodNetwork): Promise<string> {
  const { hostNetwork, hostAliases = [] } = pod.spec;
  const names = new Set([fullHostnameOf(pod), hostnameOf(pod)]);
  const own = hostNetwork
    ? `# Kubernetes-managed hosts file (host network).\n${await fs.readFile('/etc/hosts', 'utf8').catch(() => '')}`
    : textOf(['# Kubernetes-managed hosts file.', ...WELL_KNOWN, [podIP, ...names].join('\t')]);
  const section = (title: string, lines: string[]): string => (lines.length > 0 ? textOf(['', title, ...lines]) : '');
  const aliases = hostAliases.map(({ ip, hostnames = [] }) => `${ip}\t${hostnames.join('\t')}`);
  return own + section('# Entries added by HostAliases.', aliases) + section('# Services.', network.hosts(pod));
}
