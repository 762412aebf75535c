import type { RoleBinding, Subject } from '../../api/generated/rbac-v1.ts';
import { goValue } from '../../api/go-value.ts';
import type { Check } from '../../api/validation/check.ts';
import { dnsSubdomain, pathSegment } from '../../api/validation/formats.ts';
import { validateMetadata } from '../../api/validation/metadata.ts';
import { deepEqual } from '../../base/json.ts';
import { type BuiltIn, type Column, defineResource } from '../../registry/resource.ts';
import { ageColumn, nameColumn } from '../columns.ts';
import { validatedTwice } from '../revalidation.ts';
import { RBAC } from './roles.ts';

const isPerson = (kind: string): boolean => kind === 'User' || kind === 'Group';

function validateSubject({ kind, apiGroup, name, namespace }: Subject, at: Check, namespaced: boolean): void {
  at.field('name').present(name, kind === 'ServiceAccount' ? dnsSubdomain : undefined);
  if (kind === 'ServiceAccount') {
    at.field('apiGroup').oneOf(apiGroup, ['']);
    if (!namespaced) at.field('namespace').present(namespace);
  } else if (isPerson(kind)) at.field('apiGroup').oneOf(apiGroup, [RBAC.group]);
  else at.field('kind').notSupported(kind, ['ServiceAccount', 'User', 'Group']);
}

const subjectsColumn = (kind: string): Column<RoleBinding> => ({
  name: `${kind}s`,
  priority: 1,
  cell: ({ subjects = [] }) =>
    subjects
      .filter((subject) => subject.kind === kind)
      .map(({ name, namespace = '' }) => (isPerson(kind) ? name : `${namespace}/${name}`))
      .join(', '),
});

function bindingResource(kind: string, namespaced: boolean): BuiltIn<RoleBinding> {
  return defineResource<RoleBinding>({
    ...RBAC,
    kind,
    plural: `${kind.toLowerCase()}s`,
    namespaced,
    defaults({ roleRef, subjects = [] }) {
      roleRef.apiGroup ||= RBAC.group;
      for (const subject of subjects) if (isPerson(subject.kind)) subject.apiGroup ||= RBAC.group;
    },
    ...validatedTwice<RoleBinding>(
      ({ metadata, roleRef, subjects }, at) => {
        validateMetadata(metadata, at, pathSegment, namespaced);
        at.field('roleRef.apiGroup').oneOf(roleRef.apiGroup, [RBAC.group]);
        at.field('roleRef.kind').oneOf(roleRef.kind, namespaced ? ['Role', 'ClusterRole'] : ['ClusterRole']);
        at.field('roleRef.name').present(roleRef.name, pathSegment);
        at.field('subjects').each(subjects, (subject, item) => validateSubject(subject, item, namespaced));
      },
      ({ roleRef }, old, at) => {
        if (!deepEqual(roleRef, old.roleRef))
          at.field('roleRef').invalid(goValue('rbac.v1.RoleRef', roleRef), 'cannot change roleRef');
      },
    ),
    columns: [
      nameColumn,
      { name: 'Role', cell: ({ roleRef }) => `${roleRef.kind}/${roleRef.name}` },
      ageColumn,
      ...['User', 'Group', 'ServiceAccount'].map(subjectsColumn),
    ],
  });
}

export const roleBindings = bindingResource('RoleBinding', true);
export const clusterRoleBindings = bindingResource('ClusterRoleBinding', false);
