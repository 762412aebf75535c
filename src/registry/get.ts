import type { KubeObject } from '../api/object.ts';
import { notFound } from '../api/status.ts';
import { subresourceOf } from './endpoint.ts';
import { computedObjects } from './list.ts';
import type { ApiRequest } from './request.ts';
import { parseRevision, untilRevision } from './revisions.ts';
import { loadStored, serve } from './stored.ts';
import { readView } from './view.ts';

export async function find(request: ApiRequest, resourceVersion?: string): Promise<KubeObject | undefined> {
  const { resource, registry, name } = request;
  if (resource.computed) return (await computedObjects(request)).find(({ metadata }) => metadata.name === name);
  if (resourceVersion) await untilRevision(registry.store, parseRevision(resourceVersion));
  const stored = await loadStored(request, request.interception?.cachedRevision);
  const subresource = subresourceOf(request);
  if (!stored && subresource?.type === 'view' && subresource.missesAsItself?.(request.release))
    throw notFound({ group: resource.group, plural: `${resource.plural}/${request.subresource}` }, name);
  if (!stored) return undefined;
  const object = await serve(resource, stored);
  if (subresource?.type !== 'view') return object;
  subresource.checkReadable?.(object);
  return readView(request, subresource, object);
}
