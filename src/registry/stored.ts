// Objects cross here between the version that a request uses and the version that the store holds.

import { type KubeObject, keyOf } from '../api/object.ts';
import { notFound } from '../api/status.ts';
import { share } from '../base/json.ts';
import { perObject } from '../base/lazy.ts';
import { normalize } from '../codec/normalize.ts';
import { ignoreTimestampOnlyChanges } from '../merge/field-manager.ts';
import { atRevision, revisionOf } from '../storage/store.ts';
import type { ApiRequest } from './request.ts';
import type { Resource } from './resource.ts';
import { withinSizeLimit } from './size-limit.ts';

export type Location = Pick<ApiRequest, 'registry' | 'resource' | 'namespace' | 'name'>;

export async function convertOne(resource: Resource, object: KubeObject, apiVersion: string): Promise<KubeObject> {
  if (object.apiVersion === apiVersion || !resource.convert) return object;
  return (await resource.convert([object], apiVersion))[0] as KubeObject;
}

const conversionsFor = perObject((_: Resource) => new WeakMap<KubeObject, KubeObject>());

/** Stored objects in the resource's own version. Each is converted once. */
export async function serveAll(resource: Resource, stored: KubeObject[]): Promise<KubeObject[]> {
  if (!resource.convert) return stored;
  const known = conversionsFor(resource);
  const unknown = stored.filter(
    (object) => !known.has(object) && (resource.custom || object.apiVersion !== resource.apiVersion),
  );
  const current = unknown.map((object) => resource.custom?.conform(object) ?? object);
  const foreign = current.filter(({ apiVersion }) => apiVersion !== resource.apiVersion);
  const converted = (foreign.length ? await resource.convert(foreign, resource.apiVersion) : []).values();
  for (const [index, object] of current.entries()) {
    known.set(
      unknown[index] as KubeObject,
      object.apiVersion === resource.apiVersion ? object : (converted.next().value as KubeObject),
    );
  }
  return stored.map((object) => known.get(object) ?? object);
}

export function serve(resource: Resource, stored: KubeObject): KubeObject | Promise<KubeObject> {
  if (stored.apiVersion === resource.apiVersion && !resource.custom) return stored;
  return conversionsFor(resource).get(stored) ?? serveAll(resource, [stored]).then(([served]) => served as KubeObject);
}

export function loadStored(location: Location): Promise<KubeObject | undefined> {
  return location.registry.store.get(location.resource.collection, keyOf(location));
}

export async function loadExisting(location: Location): Promise<{ stored: KubeObject; object: KubeObject }> {
  const stored = await loadStored(location);
  if (!stored) throw notFound(location.resource, location.name);
  return { stored, object: await serve(location.resource, stored) };
}

/**
 * Stores a normalized draft, which it uses up, in place of `previous`. Resolves to what the store then holds, which is
 * `previous` itself if nothing changed, or to undefined if another write came first. A dry run only pretends.
 */
export async function save(
  request: ApiRequest,
  draft: KubeObject,
  previous: KubeObject | undefined,
): Promise<KubeObject | undefined> {
  const { resource, registry } = request;
  // Upstream applies defaults whenever it reads from storage, so they also reach what admission has added.
  resource.defaults?.(draft);
  let object = await convertOne(resource, normalize(resource.shape, draft), resource.storageVersion);
  if (previous) object = ignoreTimestampOnlyChanges(share(previous, object), previous);

  const key = keyOf(object.metadata);
  if (request.dryRun) return previous || !(await registry.store.get(resource.collection, key)) ? object : undefined;
  const options = {
    expected: revisionOf(previous),
    ttlSeconds: resource.ttlSeconds,
    volatile: previous && resource.isVolatile?.(object, previous),
  };
  const stored =
    object === previous
      ? previous
      : await registry.store.put(resource.collection, key, withinSizeLimit(atRevision(object, 0)), options);
  // What has just been written conforms to the schema already.
  if (stored?.apiVersion === resource.apiVersion && resource.custom) conversionsFor(resource).set(stored, stored);
  if (stored && resource.afterSave) await resource.afterSave(stored, request);
  return stored;
}

/** The key that upstream's storage errors name. */
export const storageKey = (location: Location): string =>
  `/registry/${location.resource.collection}/${keyOf(location)}`;
