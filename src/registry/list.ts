import { type KubeObject, keyOf, type List, type ListMeta } from '../api/object.ts';
import { badRequest, expired, type StatusError, unclassified } from '../api/status.ts';
import { mapInSlices } from '../base/in-slices.ts';
import { TimeSlice } from '../base/time-slice.ts';
import { Compacted, type Range, type Snapshot } from '../storage/store.ts';
import { formatCursor, parseCursor } from './continue-token.ts';
import { draftOf } from './endpoint.ts';
import type { ListQuery } from './options.ts';
import type { ApiRequest } from './request.ts';
import { parseRevision, untilRevision } from './revisions.ts';
import { type Selection, selectionOf } from './selection.ts';
import { serveAll } from './stored.ts';

export async function computedObjects(request: ApiRequest): Promise<KubeObject[]> {
  const objects = (await request.resource.computed?.list?.(request)) ?? [];
  return mapInSlices(objects, (object) => draftOf(request.resource, object));
}

const prefixOf = ({ namespace }: ApiRequest): string => (namespace ? `${namespace}/` : '');

/** The server's own parts go on without an object that cannot be read, or one such would stop the whole cluster. */
const isBuiltIn = ({ user, isLocal }: ApiRequest): boolean => isLocal && user.name.startsWith('system:');

/** The objects that the selection could match, in the request's version. */
export async function snapshotOf(request: ApiRequest, { name }: Selection, range: Range = {}): Promise<Snapshot> {
  const { resource, registry, namespace } = request;
  // The keys that begin with a name are far fewer than those of its namespace.
  const prefix = `${prefixOf(request)}${name && (namespace || !resource.namespaced) ? name : ''}`;
  const {
    revision,
    objects,
    more,
    unreadable = [],
  } = await registry.store.list(resource.collection, { ...range, prefix });
  for (const [key, why] of unreadable)
    if (!isBuiltIn(request) && (!name || key.split('/').at(-1) === name)) throw unclassified(why);
  return { revision, objects: await serveAll(resource, objects), more };
}

function snapshotGone(token: string | undefined): StatusError {
  if (!token) return expired('The resourceVersion for the provided list is too old.');
  const error = expired(
    'The provided continue parameter is too old to display a consistent list result. You can start a new list without the continue parameter, or use the continue token in this response to retrieve the remainder of the results. Continuing with the provided token results in an inconsistent list - objects that were created, modified, or deleted between the time the first chunk was returned and now may show up in the list.',
  );
  error.status.metadata.continue = formatCursor({ ...parseCursor(token), revision: -1 });
  return error;
}

async function rangeOf(request: ApiRequest, query: ListQuery): Promise<Range> {
  const wanted = parseRevision(query.resourceVersion, (message) => badRequest(`invalid resource version: ${message}`));
  const cursor = query.continue ? parseCursor(query.continue) : undefined;
  if (cursor && wanted) throw badRequest('specifying resource version is not allowed when using continue');
  await untilRevision(request.registry.store, cursor?.revision ?? wanted);
  if (cursor)
    return {
      after: `${prefixOf(request)}${cursor.after}`,
      revision: cursor.revision > 0 ? cursor.revision : undefined,
    };
  const exact = query.resourceVersionMatch ? query.resourceVersionMatch === 'Exact' : (query.limit ?? 0) > 0;
  const revision = exact && wanted ? wanted : request.interception?.cachedRevision;
  return { revision, cached: Boolean(query.resourceVersion) };
}

/** How many objects a page with a selector reads at first, and how many times as many whenever those were too few. */
const FIRST_READ = 64;
const READ_GROWTH = 8;

/** Up to `limit` objects that match. It reads little further than the last of them, and `more` counts all after that. */
async function matching(request: ApiRequest, selection: Selection, first: Range, limit: number): Promise<Snapshot> {
  const slice = new TimeSlice();
  const items: KubeObject[] = [];
  let range = first;
  for (let size = Math.max(limit, FIRST_READ); ; size *= READ_GROWTH) {
    const { revision, objects, more = 0 } = await snapshotOf(request, selection, { ...range, limit: size });
    let read = 0;
    for (; read < objects.length && items.length < limit; read++) {
      const object = objects[read] as KubeObject;
      if (selection.matches(object)) items.push(object);
      if (read % FIRST_READ === 0 && slice.isSpent) await slice.renew();
    }
    if (items.length === limit || !more) return { revision, objects: items, more: objects.length - read + more };
    range = { revision, after: keyOf((objects.at(-1) as KubeObject).metadata), cached: true };
  }
}

export async function list(request: ApiRequest, query: ListQuery): Promise<List<KubeObject>> {
  const { resource } = request;
  const selection = selectionOf(request, query);
  const answer = (metadata: ListMeta, items: KubeObject[]): List<KubeObject> => ({
    kind: resource.listKind,
    apiVersion: resource.apiVersion,
    metadata,
    items,
  });
  if (resource.computed) return answer({}, (await computedObjects(request)).filter(selection.matches));

  // Upstream answers "any version" from its cache, which does not page.
  const paged = (query.limit ?? 0) > 0 && (query.resourceVersion !== '0' || query.continue);
  const limit = paged ? (query.limit ?? 0) : Infinity;
  const range = await rangeOf(request, query);
  const reading = selection.filtered
    ? matching(request, selection, range, limit)
    : snapshotOf(request, selection, { ...range, limit });
  const {
    revision,
    objects: items,
    more,
  } = await reading.catch((error) => {
    throw error instanceof Compacted ? snapshotGone(query.continue) : error;
  });

  const metadata: ListMeta = { resourceVersion: String(revision) };
  const last = items.at(-1);
  if (last && more && !selection.name) {
    metadata.continue = formatCursor({ revision, after: keyOf(last.metadata).slice(prefixOf(request).length) });
    if (!selection.filtered) metadata.remainingItemCount = more;
  }
  return answer(metadata, items);
}
