import type { IPAddress, ParentReference } from '../../api/generated/networking-v1.ts';
import { goValue } from '../../api/go-value.ts';
import { qualify } from '../../api/object.ts';
import type { Check } from '../../api/validation/check.ts';
import { dnsSubdomain, pathSegment } from '../../api/validation/formats.ts';
import { strictIp } from '../../api/validation/ip.ts';
import { validateMetadata, validateMetadataUpdate } from '../../api/validation/metadata.ts';
import { defineResource } from '../../registry/resource.ts';
import { ageColumn, nameColumn } from '../columns.ts';

function validateParent({ group, resource, name, namespace }: ParentReference, at: Check): void {
  if (group) at.field('group').format(group, dnsSubdomain);
  at.field('resource').present(resource, pathSegment);
  at.field('name').present(name, pathSegment);
  if (namespace) at.field('namespace').format(namespace, pathSegment);
}

function parentOf({ spec }: IPAddress): string {
  const { group = '', resource = '', namespace, name } = spec.parentRef ?? {};
  return [qualify(resource, group).toLowerCase(), namespace, name].filter(Boolean).join('/');
}

export const ipAddresses = defineResource<IPAddress>({
  group: 'networking.k8s.io',
  version: 'v1',
  kind: 'IPAddress',
  plural: 'ipaddresses',
  shortNames: ['ip'],
  namespaced: false,
  validate({ metadata, spec: { parentRef } }, at) {
    validateMetadata(metadata, at, strictIp, false);
    if (parentRef) validateParent(parentRef, at.field('spec.parentRef'));
    else at.field('spec.parentRef').required();
  },
  validateUpdate(address, old, at, context) {
    this.validate(address, at, context);
    validateMetadataUpdate(address.metadata, old.metadata, at);
    const { parentRef } = address.spec;
    at.field('spec.parentRef').immutable(
      parentRef,
      old.spec.parentRef,
      goValue('networking.v1.ParentReference', parentRef),
    );
  },
  // Upstream's rows have an age, for which it declares no column.
  columns: [nameColumn, { name: 'ParentRef', cell: parentOf }, { ...ageColumn, name: '' }],
});
