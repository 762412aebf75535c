// Warnings about two files or two ports that get in each other's way.

import type { ContainerPort, PodSpec, Volume, VolumeProjection } from '../../api/generated/core-v1.ts';
import { quote } from '../../api/go-format.ts';
import type { Release } from '../../api/release.ts';
import { CONTAINER_LISTS } from './containers.ts';

/** Every pair is compared, so each item is held against only this many before it. */
const MAX_COMPARED = 200;

interface File {
  path: string;
  /** Empty where the volume has only one source. */
  source: string;
}

const describe = ({ path, source }: File): string => (source ? `${quote(path)} (${source})` : quote(path));

const filesOf = (items: { path: string }[] | undefined, source = ''): File[] =>
  items?.map(({ path }) => ({ path: path.endsWith('/') ? path.replace(/(?<!\/)\/+$/, '') : path, source })) ?? [];

const overlap = (a: string, b: string): boolean => a === b || a.startsWith(`${b}/`) || b.startsWith(`${a}/`);

/** Adds `files` to `earlier`, and describes each pair that overlaps. */
function* overlaps(files: File[], earlier: File[] = []): Iterable<string> {
  for (const file of files) {
    for (const other of earlier) {
      if (file.path && overlap(file.path, other.path))
        yield `overlapping paths: ${describe(file)} with ${describe(other)}`;
    }
    if (earlier.length < MAX_COMPARED) earlier.push(file);
  }
}

function projectedFiles({
  configMap,
  secret,
  downwardAPI,
  serviceAccountToken,
  clusterTrustBundle: bundle,
}: VolumeProjection): File[] {
  if (bundle) return filesOf([bundle], `ClusterTrustBundle ${quote(bundle.name ?? bundle.signerName ?? '')}`);
  if (configMap?.items) return filesOf(configMap.items, `ConfigMap ${quote(configMap.name ?? '')}`);
  if (secret?.items) return filesOf(secret.items, `Secret ${quote(secret.name ?? '')}`);
  return serviceAccountToken
    ? filesOf([serviceAccountToken], 'ServiceAccountToken')
    : filesOf(downwardAPI?.items, 'DownwardAPI');
}

/** Spares nearly every pod the search: its token's volume, for one, has three files with plain and different names. */
export function mayOverlap({ configMap, secret, downwardAPI, projected }: Volume): boolean {
  if (configMap?.items || secret?.items || downwardAPI) return true;
  const seen = new Set<string>();
  const isPlainAndNew = ({ path }: { path: string }): boolean =>
    !path.includes('/') && !seen.has(path) && !!seen.add(path);
  return !(projected?.sources ?? []).every((source) => {
    const files = (source.configMap ?? source.secret ?? source.downwardAPI)?.items;
    return files ? files.every(isPlainAndNew) : source.serviceAccountToken && isPlainAndNew(source.serviceAccountToken);
  });
}

export function* overlappingPathWarnings({
  name,
  configMap,
  secret,
  downwardAPI,
  projected,
}: Volume): Iterable<string> {
  const about = (kind: string, problem: string): string => `volume ${quote(name)} (${kind})${problem}`;
  for (const problem of configMap?.items ? overlaps(filesOf(configMap.items)) : [])
    yield about(`ConfigMap ${quote(configMap?.name ?? '')}`, `: ${problem}`);
  for (const problem of secret?.items ? overlaps(filesOf(secret.items)) : [])
    yield about(`Secret ${quote(secret?.secretName ?? '')}`, `: ${problem}`);
  for (const problem of downwardAPI ? overlaps(filesOf(downwardAPI.items)) : [])
    yield about('DownwardAPI', `: ${problem}`);
  const earlier: File[] = [];
  for (const source of projected?.sources ?? []) {
    if (!Object.values(source).some(Boolean)) yield about('Projected', ' has no sources provided');
    for (const problem of overlaps(projectedFiles(source), earlier)) yield about('Projected', `: ${problem}`);
  }
}

const spelled = ({ name = '', hostPort = 0, containerPort, protocol, hostIP = '' }: ContainerPort): string =>
  `{Name:${name} HostPort:${hostPort} ContainerPort:${containerPort} Protocol:${protocol} HostIP:${hostIP}}`;

/** False if every port has a number and a name of its own, and none names a host's address. */
export function mayClash(spec: PodSpec): boolean {
  const seen = new Set<string | number>();
  for (const list of CONTAINER_LISTS) {
    for (const { ports } of spec[list] ?? []) {
      for (const { name, containerPort, hostIP } of ports ?? []) {
        if (hostIP || seen.has(containerPort) || (name && seen.has(name))) return true;
        seen.add(containerPort).add(name ?? '');
      }
    }
  }
  return false;
}

export function* portWarnings(spec: PodSpec, path: string, { has }: Release): Iterable<string> {
  const ports = CONTAINER_LISTS.flatMap((list) =>
    (spec[list] ?? []).flatMap(({ ports = [] }, index) =>
      ports.map((port, position) => ({ port, at: `${path}.${list}[${index}].ports[${position}]` })),
    ),
  );
  const byNumber = new Map<string, typeof ports>();
  const byName = new Map<string, string>();
  for (const { port, at } of ports) {
    const { name, hostIP, hostPort, containerPort, protocol } = port;
    if (hostIP && !hostPort) yield `${at}: hostIP set without hostPort: ${spelled(port)}`;
    const others = byNumber.get(`${containerPort}/${protocol}`) ?? [];
    for (const other of others) {
      const sameIp = hostIP === other.port.hostIP;
      const samePort = hostPort === other.port.hostPort;
      if (sameIp && samePort) yield `${at}: duplicate port definition with ${other.at}`;
      else if (!hostPort !== !other.port.hostPort) yield `${at}: overlapping port definition with ${other.at}`;
      else if (samePort && hostPort && (!hostIP || !other.port.hostIP)) {
        yield `${at}: dangerously ambiguous port definition with ${other.at}`;
      }
    }
    if (others.length < MAX_COMPARED) byNumber.set(`${containerPort}/${protocol}`, [...others, { port, at }]);
    if (!name || !has.portNameWarnings) continue;
    const first = byName.get(name);
    if (!first) byName.set(name, at);
    else
      yield `${at}: duplicate port name ${quote(name)} with ${first}, services and probes that select ports by name will use ${first}`;
  }
}
