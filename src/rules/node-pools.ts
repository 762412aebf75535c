// The `nodes` option: what it may say, and which nodes that means.
import { canonicalQuantity, nanosOf } from '../api/quantity.ts';
import type { ReleaseData } from '../api/release.ts';
import { dnsLabel, labelValue, qualifiedName } from '../api/validation/formats.ts';
import { listAt, mappingAt, textAt } from '../base/fields.ts';
import { type DeviceGroup, type PoolDevices, readDevices } from './pool-devices.ts';
import { servesDevices } from './resource-claims.ts';
import { ZONE_LABEL } from './zones.ts';

export const MAX_NODES = 5000;

/** Nodes that are alike. */
export interface NodePool {
  /** The nodes are NAME-1, NAME-2 and so on. The default is `node`. Pools of one name go on counting. */
  name?: string;
  /** The default is 1. */
  count?: number;
  /** In place of the default amounts or beside them, such as `{ cpu: 4, 'nvidia.com/gpu': 2 }`. */
  capacity?: Readonly<Record<string, string | number>>;
  /** Besides those that a kubelet sets. */
  labels?: Readonly<Record<string, string>>;
  /** As in a Node's spec. */
  taints?: readonly { key: string; value?: string; effect: 'NoSchedule' | 'PreferNoSchedule' | 'NoExecute' }[];
  /** The nodes take turns at these values of `topology.kubernetes.io/zone`. */
  zones?: readonly string[];
  /** What each node publishes for dynamic resource allocation. */
  devices?: readonly PoolDevices[];
}

/** A pool that has been checked. */
export interface Pool extends Required<Omit<NodePool, 'capacity' | 'devices'>> {
  capacity: Record<string, string>;
  /** Absent if it has none. */
  devices?: DeviceGroup[];
}

/** One of the nodes that a cluster runs itself. */
export interface OwnNode {
  name: string;
  /** Absent if the option was a number. */
  member?: PoolMember;
}

/** A Node keeps this in an annotation, so that a snapshot knows its pools and a later start what to take away. */
export interface PoolMember {
  /** Of the pool, in the option. */
  position: number;
  pool: Pool;
  zone?: string;
}

const FIELDS = ['name', 'count', 'capacity', 'labels', 'taints', 'zones', 'devices'];
const EFFECTS = ['NoSchedule', 'PreferNoSchedule', 'NoExecute'];
const STANDARD = /^(cpu|memory|pods|ephemeral-storage|hugepages-.+|attachable-volumes-.+)$/;
/** With its number, a node's name must fit in a label. */
const MAX_NAME = 58;

const poolName = (text: string): readonly string[] =>
  text.length > MAX_NAME ? [`it must be no more than ${MAX_NAME} characters`] : dnsLabel(text);
const resourceName = (text: string): readonly string[] =>
  STANDARD.test(text) || text.includes('/')
    ? qualifiedName(text)
    : ['it must be cpu, memory, pods, ephemeral-storage or hugepages-SIZE, or have a domain, as nvidia.com/gpu has'];
const effectName = (text: string): string[] => (EFFECTS.includes(text) ? [] : [`there are ${EFFECTS.join(', ')}`]);

function readAmount(resource: string, value: unknown, at: string): string {
  const isWhole = resource === 'pods' || resource.includes('/');
  try {
    const text = typeof value === 'number' ? String(value) : textAt(value, at);
    if (nanosOf(text) >= 0n && !(isWhole && nanosOf(text) % 1_000_000_000n)) return canonicalQuantity(text);
  } catch {
    // Refused below, in words that name what is wanted.
  }
  throw new TypeError(`${at} must be ${isWhole ? 'a whole number' : 'a quantity such as 4 or 16Gi'}`);
}

function readMap(
  value: unknown,
  at: string,
  keyFormat: (text: string) => readonly string[],
  read: (key: string, each: unknown, at: string) => string,
): Record<string, string> {
  const entries = Object.entries(mappingAt(value, at));
  return Object.fromEntries(
    entries.map(([key, each]) => [textAt(key, `a key of ${at}`, keyFormat), read(key, each, `${at}.${key}`)]),
  );
}

function readTaint(given: unknown, at: string): Pool['taints'][number] {
  const { key, value = '', effect } = mappingAt(given, at, ['key', 'value', 'effect']);
  return {
    key: textAt(key, `${at}.key`, qualifiedName),
    value: textAt(value, `${at}.value`, labelValue) || undefined,
    effect: textAt(effect, `${at}.effect`, effectName) as Pool['taints'][number]['effect'],
  };
}

function readPool(given: unknown, at: string): Pool {
  const {
    name = 'node',
    count = 1,
    capacity = {},
    labels = {},
    taints = [],
    zones = [],
    devices = [],
  } = mappingAt(given, at, FIELDS);
  if (!Number.isInteger(count) || Number(count) < 0) throw new TypeError(`${at}.count must be a whole number`);
  const pool = {
    name: textAt(name, `${at}.name`, poolName),
    count: Number(count),
    capacity: readMap(capacity, `${at}.capacity`, resourceName, readAmount),
    labels: readMap(labels, `${at}.labels`, qualifiedName, (_, each, where) => textAt(each, where, labelValue)),
    taints: listAt(taints, `${at}.taints`, readTaint),
    zones: listAt(zones, `${at}.zones`, (each, where) => textAt(each, where, labelValue)),
  };
  if (new Set(pool.taints.map(({ key, effect }) => `${key}:${effect}`)).size < pool.taints.length)
    throw new TypeError(`${at}.taints has one key and effect twice`);
  if ('kubernetes.io/hostname' in pool.labels)
    throw new TypeError(`${at}.labels cannot have kubernetes.io/hostname, which is each node's name`);
  if (pool.zones.length > 0 && ZONE_LABEL in pool.labels)
    throw new TypeError(`${at} cannot have both zones and the label ${ZONE_LABEL}`);
  const groups = readDevices(devices, `${at}.devices`);
  return groups.length > 0 ? { ...pool, devices: groups } : pool;
}

export const countOf = (nodes: number | readonly NodePool[]): number =>
  typeof nodes === 'number' ? nodes : nodes.reduce((sum, { count = 1 }) => sum + count, 0);

/** Throws a TypeError that names the first fault. */
export function readPools(given: unknown): Pool[] {
  const pools = listAt(given, 'nodes', readPool);
  if (countOf(pools) > MAX_NODES) throw new TypeError(`the pools of nodes may have ${MAX_NODES} nodes in all`);
  return pools;
}

export function checkDevicesServed(nodes: number | readonly Pool[], release: ReleaseData): void {
  const index = typeof nodes === 'number' ? -1 : nodes.findIndex(({ devices }) => devices);
  if (index >= 0 && !servesDevices(release))
    throw new TypeError(
      `nodes[${index}].devices needs the API resource.k8s.io and the feature gate DynamicResourceAllocation, which this ${release.version} cluster does not both have. Before Kubernetes 1.34, give each start --feature-gates DynamicResourceAllocation=true --runtime-config resource.k8s.io/v1beta1=true`,
    );
}

export function ownNodes(nodes: number | readonly Pool[]): OwnNode[] {
  if (typeof nodes === 'number') return Array.from({ length: nodes }, (_, index) => ({ name: `node-${index + 1}` }));
  const counted = new Map<string, number>();
  return nodes.flatMap((pool, position) => {
    const before = counted.get(pool.name) ?? 0;
    counted.set(pool.name, before + pool.count);
    return Array.from({ length: pool.count }, (_, index) => ({
      name: `${pool.name}-${before + index + 1}`,
      member: { position, pool, zone: pool.zones[index % pool.zones.length] },
    }));
  });
}
