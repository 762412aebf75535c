import type { KubeObject } from '../api/object.ts';
import { sentEmpty } from '../api/sent-empty.ts';
import { trackUpdate, type Writer } from '../merge/field-manager.ts';
import { bodyTypeOf, subresourceOf, zeroObject } from './endpoint.ts';
import type { ApiRequest } from './request.ts';
import { convertOne } from './stored.ts';

/** The request as the field manager sees it. */
export function writerOf(request: ApiRequest): Writer {
  const { resource, subresource, registry } = request;
  const type = bodyTypeOf(request);
  return {
    manager: request.fieldManager,
    subresource,
    apiVersion: type.apiVersion,
    now: request.now,
    version(apiVersion) {
      if (type !== resource) return apiVersion === type.apiVersion ? { shape: type.shape } : undefined;
      const sibling =
        apiVersion === resource.apiVersion ? resource : registry.catalog.byKind(apiVersion, resource.kind);
      // Upstream forgets the managers of an Event that wrote through its other group.
      if (sibling?.collection !== resource.collection || sibling.group !== resource.group) return undefined;
      const part = subresourceOf({ resource: sibling, subresource });
      const { resetFields } = part?.type === 'stored' ? part : sibling;
      return { shape: sibling.shape, resetFields };
    },
    convert: (object, apiVersion) => convertOne(resource, object, apiVersion),
  };
}

/** Gives the request's manager the fields in which `draft` differs from `live`. */
export async function recordOwnership(
  request: ApiRequest,
  live: KubeObject | undefined,
  draft: KubeObject,
): Promise<void> {
  // An empty list clears the managers, as a list of one empty entry does.
  if (sentEmpty(draft.metadata, 'managedFields')) draft.metadata.managedFields ??= [{}];
  draft.metadata.managedFields = await trackUpdate(live ?? zeroObject(bodyTypeOf(request)), draft, writerOf(request));
}
