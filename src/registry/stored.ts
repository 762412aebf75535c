// Objects cross here between the version that a request uses and the version that the store holds.

import { type KubeObject, keyOf } from '../api/object.ts';
import { notFound } from '../api/status.ts';
import { mapInSlices } from '../base/in-slices.ts';
import { share } from '../base/json.ts';
import { perObject } from '../base/lazy.ts';
import { TimeSlice } from '../base/time-slice.ts';
import { normalize } from '../codec/normalize.ts';
import { ignoreTimestampOnlyChanges } from '../merge/field-manager.ts';
import { isReorderedByScale } from '../merge/scale-ownership.ts';
import { atRevision, revisionOf } from '../storage/store.ts';
import { noteStoredSpec, storedSpecOf } from './draft.ts';
import { withRawMetadata } from './raw-metadata.ts';
import type { ApiRequest } from './request.ts';
import type { FieldPaths, Resource } from './resource.ts';
import { withinSizeLimit } from './size-limit.ts';

export type Location = Pick<ApiRequest, 'registry' | 'resource' | 'namespace' | 'name'>;

export async function convertOne(resource: Resource, object: KubeObject, apiVersion: string): Promise<KubeObject> {
  if (object.apiVersion === apiVersion || !resource.convert) return object;
  const converted = (await resource.convert([object], apiVersion))[0] as KubeObject;
  // Conversions go by the newest schema, and older releases show a time that is not set yet as null.
  return object.metadata?.creationTimestamp === null && !resource.custom
    ? { ...converted, metadata: { ...converted.metadata, creationTimestamp: null as never } }
    : converted;
}

/** A normalized draft, which this uses up, as the store is to hold it. */
export async function toStored(resource: Resource, draft: KubeObject): Promise<KubeObject> {
  if (resource.toStorage) return resource.toStorage(draft);
  const { custom, shape, storageVersion } = resource;
  // Upstream applies defaults whenever it reads from storage, so they also reach what admission has added.
  if (!custom) resource.defaults?.(draft);
  const object = normalize<KubeObject>(custom?.draftShape ?? shape, draft, {
    reuse: true,
    keep: storedSpecOf(resource, draft),
  });
  if (object.apiVersion === storageVersion) return object;
  const converted = await convertOne(resource, custom ? withRawMetadata(object, draft) : object, storageVersion);
  return custom?.prune(converted) ?? converted;
}

/** For an object that a webhook converts: how it was last served in each version, at this revision or an earlier one. */
const lastServed = new WeakMap<KubeObject, Map<string, KubeObject>>();

/** A conversion is one step, and for a webhook one request. This is the size of kubectl's pages. */
const CONVERSION_BATCH = 500;

const conversionsFor = perObject((_: Resource) => new WeakMap<KubeObject, KubeObject>());

/**
 * Stored objects in the resource's own version. Each is converted once, except that a webhook is asked every time
 * unless the read is one that upstream answers from its watch cache.
 */
export async function serveAll(resource: Resource, stored: KubeObject[], cached = false): Promise<KubeObject[]> {
  if (!resource.convert) return stored;
  const slice = new TimeSlice();
  const served: KubeObject[] = [];
  for (let start = 0; start < stored.length; start += CONVERSION_BATCH) {
    if (start && slice.isSpent) await slice.renew();
    served.push(...(await serveBatch(resource, stored.slice(start, start + CONVERSION_BATCH), cached)));
  }
  return served;
}

async function serveBatch(resource: Resource, stored: KubeObject[], cached: boolean): Promise<KubeObject[]> {
  if (!resource.convert) return stored;
  const { custom, apiVersion } = resource;
  const known = conversionsFor(resource);
  const unknown = stored.filter((object) =>
    object.apiVersion === apiVersion
      ? custom && !known.has(object)
      : !known.has(object) || (custom?.convertsByWebhook && !cached),
  );
  const current = custom ? await mapInSlices(unknown, (object) => custom.conform(object)) : unknown;
  const foreign = current.filter((object) => object.apiVersion !== apiVersion);
  const converted = (foreign.length ? await resource.convert(foreign, apiVersion) : []).values();
  await mapInSlices([...current.entries()], ([index, object]) => {
    const served = object.apiVersion === apiVersion ? object : (converted.next().value as KubeObject);
    known.set(unknown[index] as KubeObject, served === object ? object : (custom?.prune(served) ?? served));
  });
  for (const object of custom?.convertsByWebhook ? unknown : [])
    lastServed.set(object, (lastServed.get(object) ?? new Map()).set(apiVersion, known.get(object)));
  return stored.map((object) => known.get(object) ?? object);
}

export function serve(resource: Resource, stored: KubeObject, cached = false): KubeObject | Promise<KubeObject> {
  const isOwnVersion = stored.apiVersion === resource.apiVersion;
  if (isOwnVersion && !resource.custom) return stored;
  const known = (isOwnVersion || cached || !resource.custom?.convertsByWebhook) && conversionsFor(resource).get(stored);
  return known || serveAll(resource, [stored], cached).then(([served]) => served as KubeObject);
}

/**
 * What an update starts from. Upstream takes its watch cache's copy, which stays as it was while a conversion webhook
 * fails, and first writes that in the storage version. So that is the conversion whose failure it reports.
 */
export function serveForUpdate({ resource, dryRun }: ApiRequest, stored: KubeObject): KubeObject | Promise<KubeObject> {
  if (!resource.custom?.convertsByWebhook || dryRun) return serve(resource, stored);
  const cached = lastServed.get(stored)?.get(resource.apiVersion);
  return Promise.resolve(cached && convertOne(resource, cached, resource.storageVersion)).then(() =>
    serve(resource, stored, true),
  );
}

export function loadStored(location: Location, revision?: number): Promise<KubeObject | undefined> {
  return location.registry.store.get(location.resource.collection, keyOf(location), revision);
}

export async function loadExisting(location: Location): Promise<{ stored: KubeObject; object: KubeObject }> {
  const stored = await loadStored(location);
  if (!stored) throw notFound(location.resource, location.name);
  return { stored, object: await serve(location.resource, stored) };
}

/** Stored objects that upstream would hold in other bytes than those that it reads back, such as without a default. */
const storedOtherwise = new WeakSet<KubeObject>();

/** Whether writing back what was read of an object would change what is stored. */
export const isStoredOtherwise = (resource: Resource, stored: KubeObject, served: KubeObject): boolean =>
  storedOtherwise.has(stored) ||
  (resource.custom !== undefined && stored.apiVersion === served.apiVersion && stored !== served);

async function put(request: ApiRequest, next: KubeObject, previous?: KubeObject): Promise<KubeObject | undefined> {
  const { resource, registry } = request;
  const { object, json } = withinSizeLimit(atRevision(next, 0));
  const stored = await registry.store.put(resource.collection, keyOf(object.metadata), object, {
    expected: revisionOf(previous),
    ttlSeconds: resource.ttlSeconds,
    volatile: previous && resource.isVolatile?.(next, previous),
    author: request.author,
    json,
  });
  if (!stored) return undefined;
  noteStoredSpec(resource, stored);
  request.written = { object: stored, json };
  return stored;
}

/**
 * Stores a normalized draft, which it uses up, in place of `previous`. Resolves to what the store then holds, which is
 * `previous` itself if nothing changed, or to undefined if another write came first. A dry run only pretends.
 */
export async function save(
  request: ApiRequest,
  draft: KubeObject,
  previous: KubeObject | undefined,
  untouched: FieldPaths = [],
): Promise<KubeObject | undefined> {
  const { resource, registry } = request;
  if (draft.metadata.selfLink && !request.dryRun) draft.metadata = { ...draft.metadata, selfLink: undefined };
  const otherwise =
    Boolean(resource.lacksDefaults?.(draft)) ||
    (request.subresource === 'scale' && !resource.custom && isReorderedByScale(draft.metadata.managedFields));
  let object = await toStored(resource, draft);
  // A version that cannot express all of the stored one must not disturb what the write leaves alone.
  if (previous && resource.apiVersion !== resource.storageVersion && !resource.custom)
    for (const [field = ''] of untouched)
      if (field !== 'metadata' && field in previous)
        object = { ...object, [field]: previous[field as keyof KubeObject] };
  if (previous) object = share(previous, object);
  if (previous && !resource.custom) object = ignoreTimestampOnlyChanges(object, previous);

  const key = keyOf(object.metadata);
  if (request.dryRun) return previous || !(await registry.store.get(resource.collection, key)) ? object : undefined;
  if (object !== previous)
    request.interception?.beforeCommit?.({ collection: resource.collection, object, previous, author: request.author });
  const stored =
    object === previous && otherwise === storedOtherwise.has(previous)
      ? previous
      : await put(request, object, previous);
  const served = previous && resource.custom && lastServed.get(previous);
  if (stored && served) lastServed.set(stored, served);
  if (stored && otherwise) storedOtherwise.add(stored);
  if (stored && resource.afterSave) await resource.afterSave(stored, request);
  return stored;
}

/** The key that upstream's storage errors name. */
export const storageKey = (request: ApiRequest): string =>
  `${request.dryRun ? '' : '/registry'}/${request.resource.collection}/${keyOf(request)}`;
