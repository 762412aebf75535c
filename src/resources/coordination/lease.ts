import type { Lease } from '../../api/generated/coordination-v1.ts';
import type { Check } from '../../api/validation/check.ts';
import { dnsSubdomain, qualifiedName } from '../../api/validation/formats.ts';
import { validateCommonMetadata, validateCommonMetadataUpdate } from '../../api/validation/metadata.ts';
import { defineResource } from '../../registry/resource.ts';
import { ageColumn, nameColumn } from '../columns.ts';
import { isRenewal } from './renewal.ts';

/** One of upstream's own, or a name with a domain. */
export function validateStrategy(strategy: string, at: Check): void {
  if (strategy.includes('/')) at.format(strategy, qualifiedName);
  else at.oneOf(strategy, ['OldestEmulationVersion']);
}

function validateSpec({ spec }: Lease, at: Check): void {
  const { leaseDurationSeconds, leaseTransitions, strategy, preferredHolder } = spec;
  if (leaseDurationSeconds !== undefined && leaseDurationSeconds <= 0) {
    at.field('spec.leaseDurationSeconds').invalid(leaseDurationSeconds, 'must be greater than 0');
  }
  at.field('spec.leaseTransitions').nonNegative(leaseTransitions);
  if (strategy !== undefined) validateStrategy(strategy, at.field('spec.strategy.strategy'));
  if (preferredHolder && !strategy)
    at.field('spec.preferredHolder').forbidden('may only be specified if `strategy` is defined');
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
