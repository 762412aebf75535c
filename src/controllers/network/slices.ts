// Spreads endpoints over EndpointSlices, and rewrites as few slices as it can.
import { createHash } from 'node:crypto';
import type { Endpoint, EndpointPort, EndpointSlice } from '../../api/generated/discovery-v1.ts';
import type { ObjectMeta } from '../../api/generated/meta-v1.ts';
import { keyOf } from '../../api/object.ts';
import { deepEqual } from '../../base/json.ts';
import { TimeSlice } from '../../base/time-slice.ts';
import type { Indexer } from '../../client/cache.ts';
import type { Collection } from '../../client/collection.ts';
import { on, type Trigger } from '../../client/controller.ts';
import { TRIGGER_TIME } from './backends.ts';

const SERVICE_NAME = 'kubernetes.io/service-name';
const MANAGED_BY = 'endpointslice.kubernetes.io/managed-by';

/** Endpoints that can share a slice. */
export interface Group {
  addressType: string;
  ports: EndpointPort[] | null;
  endpoints: Endpoint[] | null;
}

const groupKey = ({ addressType, ports }: Group): string =>
  [
    addressType,
    ...(ports ?? []).map((each) => `${each.name} ${each.port} ${each.protocol} ${each.appProtocol}`).sort(),
  ].join();
const endpointKey = ({ addresses, targetRef }: Endpoint): string => `${addresses} ${targetRef?.name}`;

/** Upstream orders ports by a hash of their Go values. */
function rank({ name = '', protocol, port, appProtocol = '<nil>' }: EndpointPort): string {
  const fields = `Name:(*string)${name} Protocol:(*v1.Protocol)${protocol} Port:(*int32)${port} AppProtocol:(*string)${appProtocol}`;
  return createHash('md5').update(`(v1.EndpointPort){${fields}}`).digest('hex');
}

const inPortOrder = (group: Group): Group => ({
  ...group,
  ports: group.ports?.toSorted((a, b) => (rank(a) < rank(b) ? -1 : 1)) ?? null,
});

export function grouped(members: readonly (Omit<Group, 'endpoints'> & { endpoint: Endpoint })[]): Group[] {
  const groups = new Map<string, Group>();
  for (const { endpoint, ...rest } of members) {
    const group = { ...rest, endpoints: [endpoint] };
    if (!groups.get(groupKey(group))?.endpoints?.push(endpoint)) groups.set(groupKey(group), group);
  }
  return [...groups.values()].map(inPortOrder);
}

type Draft = Group & { old?: EndpointSlice };

function fill(group: Group, existing: readonly EndpointSlice[], size: number): Draft[] {
  if (!group.endpoints) return [{ ...group, old: existing[0] }];
  const left = new Map(group.endpoints.map((endpoint) => [endpointKey(endpoint), endpoint]));
  const take = (key: string): Endpoint[] => {
    const endpoint = left.get(key);
    return endpoint && left.delete(key) ? [endpoint] : [];
  };
  const drafts = existing.map((old) => ({
    ...group,
    old,
    endpoints: (old.endpoints ?? []).map(endpointKey).flatMap(take),
  }));
  const rest = [...left.values()];
  for (const { endpoints } of drafts) endpoints.push(...rest.splice(0, size - endpoints.length));
  const result: Draft[] = drafts.filter(({ endpoints }) => endpoints.length > 0);
  while (rest.length > 0) result.push({ ...group, endpoints: rest.splice(0, size) });
  return result;
}

/** An empty slice that says the same is kept whoever owns it. Upstream takes a label with no value for one that is absent. */
function isPlaceholderFor(
  existing: EndpointSlice[],
  groups: readonly Group[],
  labels: Record<string, string>,
): boolean {
  const valued = (all: Record<string, string> = {}): unknown =>
    Object.fromEntries(Object.entries(all).filter(([, value]) => value));
  const matches =
    ({ addressType, endpoints }: Group) =>
    (slice: EndpointSlice) =>
      !endpoints &&
      !slice.endpoints?.length &&
      slice.addressType === addressType &&
      deepEqual(valued(slice.metadata.labels), valued(labels));
  return existing.length === groups.length && groups.every((group) => existing.some(matches(group)));
}

const byService: Indexer<EndpointSlice> = ({ metadata: { namespace, labels } }) =>
  labels?.[SERVICE_NAME] ? [keyOf({ namespace, name: labels[SERVICE_NAME] })] : [];

export interface SliceWriter {
  trigger: Trigger;
  /** Makes the manager's slices for one Service hold exactly `groups`. `metadata` has the Service's name. */
  write(metadata: ObjectMeta, groups: readonly Group[]): Promise<void>;
}

export function sliceWriter(slices: Collection<EndpointSlice>, manager: string, size: number): SliceWriter {
  const isOurs = (slice: EndpointSlice | undefined): slice is EndpointSlice =>
    slice?.metadata.labels?.[MANAGED_BY] === manager;
  const untimed = ({ annotations }: ObjectMeta): unknown => ({ ...annotations, [TRIGGER_TIME]: undefined });
  return {
    trigger: on(slices, ({ old, current }) => [old, current].filter(isOurs).flatMap(byService)),
    async write({ name = '', ...given }, groups) {
      const existing = slices.cache
        .by(byService, keyOf({ ...given, name }))
        .filter((slice) => isOurs(slice) && !slice.metadata.deletionTimestamp);
      const owned = existing.filter(({ metadata }) => deepEqual(metadata.ownerReferences, given.ownerReferences));
      const labels = { ...given.labels, [SERVICE_NAME]: name, [MANAGED_BY]: manager };
      if (isPlaceholderFor(existing, groups, labels)) return;
      const drafts = groups.flatMap((group) =>
        fill(
          group,
          owned.filter((slice) => groupKey(slice) === groupKey(group)),
          size,
        ),
      );
      const spare = new Set(existing.filter((slice) => !drafts.some(({ old }) => old === slice)));
      const time = new TimeSlice();
      for (const { old: own, ...content } of drafts) {
        if (time.isSpent) await time.renew();
        const old = own ?? owned.find((slice) => spare.has(slice) && slice.addressType === content.addressType);
        if (!old) {
          await slices.create({ metadata: { ...given, generateName: `${name}-`, labels }, ...content });
          continue;
        }
        spare.delete(old);
        const annotations = { ...old.metadata.annotations, ...given.annotations };
        const before = old.metadata;
        const after = { ...old.metadata, labels, annotations };
        const isSame =
          own &&
          deepEqual([old.endpoints, before.labels, untimed(before)], [content.endpoints, labels, untimed(after)]);
        if (!given.annotations?.[TRIGGER_TIME]) delete annotations[TRIGGER_TIME];
        if (!isSame) await slices.update({ metadata: after, ...content });
      }
      for (const slice of spare) await slices.delete(slice);
    },
  };
}
