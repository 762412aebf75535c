import type { KubeObject } from '../api/object.ts';
import { sentEmpty } from '../api/sent-empty.ts';
import { trackUpdate, type Writer } from '../merge/field-manager.ts';
import { bodyTypeOf, subresourceOf, zeroObject } from './endpoint.ts';
import type { ApiRequest } from './request.ts';
import type { FieldPaths, Resource } from './resource.ts';
import { convertOne } from './stored.ts';

function resetFieldsOf(resource: Resource, subresource: string): FieldPaths | undefined {
  const part = subresourceOf({ resource, subresource });
  return (part?.type === 'stored' ? part : resource).resetFields;
}

/** The request as the field manager sees it. */
export function writerOf(request: ApiRequest): Writer {
  const { resource, subresource, registry } = request;
  const type = bodyTypeOf(request);
  return {
    manager: request.fieldManager,
    subresource,
    apiVersion: type.apiVersion,
    now: request.now,
    isCustom: type.custom !== undefined,
    version(apiVersion) {
      if (type !== resource) return apiVersion === type.apiVersion ? { shape: type.shape } : undefined;
      const sibling =
        apiVersion === resource.apiVersion ? resource : registry.catalog.byKind(apiVersion, resource.kind);
      if (resource.custom) {
        const shape = sibling?.collection === resource.collection ? sibling.custom?.mergeShape : undefined;
        // Only the request's own version has fields that it may not own.
        return shape && { shape, resetFields: sibling === resource ? resetFieldsOf(resource, subresource) : undefined };
      }
      // Upstream forgets the managers of an Event that wrote through its other group.
      if (sibling?.collection !== resource.collection || sibling.group !== resource.group) return undefined;
      return { shape: sibling.shape, resetFields: resetFieldsOf(sibling, subresource) };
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
