import type { Lease } from '../../api/generated/coordination-v1.ts';
import type { Check } from '../../api/validation/check.ts';
import { dnsSubdomain } from '../../api/validation/formats.ts';
import { validateCommonMetadata, validateCommonMetadataUpdate } from '../../api/validation/metadata.ts';
import { defineResource } from '../../registry/resource.ts';
import { ageColumn, nameColumn } from '../columns.ts';
import { isRenewal } from './renewal.ts';

function validateSpec({ spec: { leaseDurationSeconds, leaseTransitions } }: Lease, at: Check): void {
  if (leaseDurationSeconds !== undefined && leaseDurationSeconds <= 0) {
    at.field('spec.leaseDurationSeconds').invalid(leaseDurationSeconds, 'must be greater than 0');
  }
  at.field('spec.leaseTransitions').nonNegative(leaseTransitions);
}

export const leases = defineResource<Lease>({
  group: 'coordination.k8s.io',
  version: 'v1',
  kind: 'Lease',
  plural: 'leases',
  namespaced: true,
  createOnUpdate: true,
  requiresResourceVersion: true,
  isVolatile: isRenewal,
  validate(lease, at) {
    validateCommonMetadata(lease.metadata, at, dnsSubdomain, true);
    validateSpec(lease, at);
  },
  validateUpdate(lease, old, at) {
    validateCommonMetadataUpdate(lease.metadata, old.metadata, at);
    validateSpec(lease, at);
  },
  columns: [nameColumn, { name: 'Holder', cell: ({ spec }) => spec.holderIdentity }, ageColumn],
});
