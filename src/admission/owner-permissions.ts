import type { OwnerReference } from '../api/generated/meta-v1.ts';
import { quote } from '../api/go-format.ts';
import { deepEqual } from '../base/json.ts';
import { type AdmissionRequest, type AdmissionStep, refuse } from '../registry/admission.ts';
import { permitted } from './permitted.ts';

const FINALIZERS = { verb: 'update', subresource: 'finalizers' };

function checkBlocking(request: AdmissionRequest, owners: readonly OwnerReference[]): void {
  if (!owners.length || permitted(request, { ...FINALIZERS, group: '*', plural: '*' }).allowed) return;
  for (const { apiVersion, kind, name } of owners) {
    const owner = request.registry.catalog.byKind(apiVersion, kind);
    if (!owner) {
      const why = `no matches for kind ${quote(kind)} in version ${quote(apiVersion)}`;
      throw refuse(
        request,
        `cannot set blockOwnerDeletion in this case because cannot find RESTMapping for APIVersion ${apiVersion} Kind ${kind}: ${why}`,
      );
    }
    const { group, version } = owner;
    const namespace = owner.namespaced ? request.context.namespace : '';
    const { allowed, reason = '' } = permitted(request, {
      ...FINALIZERS,
      group,
      version,
      plural: owner.plural,
      namespace,
      name,
    });
    if (!allowed)
      throw refuse(
        request,
        `cannot set blockOwnerDeletion if an ownerReference refers to a resource you can't set finalizers on: ${reason}, <nil>`,
      );
  }
}

/** Giving an object an owner is a way to delete it, and blocking an owner's deletion is as good as a finalizer. */
export const ownerPermissions: AdmissionStep = {
  name: 'OwnerReferencesPermissionEnforcement',
  handles: ({ operation, resource, subresource }) =>
    (operation === 'CREATE' || operation === 'UPDATE') && !(resource.collection === 'pods' && subresource === 'status'),
  validate(request) {
    const { resource, subresource, name, object, oldObject, context } = request;
    const owners = object?.metadata.ownerReferences ?? [];
    const earlier = oldObject?.metadata.ownerReferences ?? [];
    if (deepEqual(owners, earlier)) return;
    if (oldObject) {
      const { group, version, plural } = resource;
      const target = { group, version, plural, subresource, name, namespace: context.namespace };
      const { allowed, reason = '' } = permitted(request, { verb: 'delete', ...target });
      if (!allowed) throw refuse(request, `cannot set an ownerRef on a resource you can't delete: ${reason}, <nil>`);
    }
    const blocked = new Set(earlier.filter((owner) => owner.blockOwnerDeletion).map(({ uid }) => uid));
    checkBlocking(
      request,
      owners.filter(({ blockOwnerDeletion, uid }) => blockOwnerDeletion && !blocked.has(uid)),
    );
  },
};
