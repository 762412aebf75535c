// Reads and writes of a subresource that is computed from its object, as `scale` is.
import { type KubeObject, splitApiVersion } from '../api/object.ts';
import { conflict, invalid } from '../api/status.ts';
import { Check } from '../api/validation/check.ts';
import { toParentOwnership, toScaleOwnership } from '../merge/scale-ownership.ts';
import { mutate } from './admit.ts';
import { bodyTypeOf, draftOf, subresourceOf } from './endpoint.ts';
import type { ApiRequest } from './request.ts';
import type { ViewSubresource } from './resource.ts';

export function viewOf(request: ApiRequest): ViewSubresource<KubeObject> | undefined {
  const subresource = subresourceOf(request);
  return subresource?.type === 'view' ? subresource : undefined;
}

export const readView = (request: ApiRequest, view: ViewSubresource<KubeObject>, parent: KubeObject): KubeObject =>
  draftOf(bodyTypeOf(request), view.read(parent));

/** Makes the edit to the view, and returns the draft of the parent that follows from it. */
export async function editThroughView(
  request: ApiRequest,
  view: ViewSubresource<KubeObject>,
  old: KubeObject,
  draftFrom: (live: KubeObject) => Promise<KubeObject>,
): Promise<KubeObject> {
  const { resource, name } = request;
  const live = draftOf(bodyTypeOf(request), view.readForUpdate?.(old) ?? view.read(old));
  live.metadata.managedFields = toScaleOwnership(old.metadata.managedFields, view.replicasPath);
  const edited = draftOf(bodyTypeOf(request), await mutate(request, 'UPDATE', await draftFrom(live), live));
  const { uid, resourceVersion, managedFields } = edited.metadata;
  if (uid && uid !== old.metadata.uid && !resource.custom) {
    const detail = `Precondition failed: UID in precondition: ${uid}, UID in object meta: ${old.metadata.uid}`;
    throw conflict({ group: resource.group, plural: `${resource.plural}/${request.subresource}` }, name, detail);
  }
  const at = new Check();
  view.validate(edited, at);
  if (at.causes.length)
    throw invalid({ group: splitApiVersion(view.apiVersion).group, kind: view.kind }, name, at.causes);

  const draft = draftOf(resource, old);
  view.write(edited, draft);
  draft.metadata.resourceVersion = resourceVersion || old.metadata.resourceVersion;
  // Managers in a version that a CRD no longer has are dropped.
  draft.metadata.managedFields = toParentOwnership(
    managedFields,
    old.metadata.managedFields?.filter(
      ({ apiVersion = '' }) => !resource.custom || request.registry.catalog.byKind(apiVersion, resource.kind),
    ),
    view.replicasPath,
    resource.apiVersion,
  );
  return draft;
}
