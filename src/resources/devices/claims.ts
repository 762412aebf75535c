import type { ResourceClaim, ResourceClaimTemplate } from '../../api/generated/resource-v1.ts';
import { goValue } from '../../api/go-value.ts';
import { setFields } from '../../api/sent-empty.ts';
import type { Check } from '../../api/validation/check.ts';
import { dnsSubdomain } from '../../api/validation/formats.ts';
import {
  validateAnnotations,
  validateLabels,
  validateMetadata,
  validateMetadataUpdate,
} from '../../api/validation/metadata.ts';
import { defineResource } from '../../registry/resource.ts';
import { ageColumn, nameColumn } from '../columns.ts';
import { defaultClaimSpec, defaultTolerations, validateClaimSpec, validateRequestedAccess } from './claim-spec.ts';
import { claimStatus } from './claim-status.ts';
import { DEVICES } from './vocabulary.ts';

function stateOf({ metadata, status }: ResourceClaim): string {
  const states = [
    metadata.deletionTimestamp && 'deleted',
    status.allocation && 'allocated',
    status.allocation && status.reservedFor && 'reserved',
  ];
  return states.filter(Boolean).join(',') || 'pending';
}

export const resourceClaims = defineResource<ResourceClaim>({
  ...DEVICES,
  kind: 'ResourceClaim',
  plural: 'resourceclaims',
  namespaced: true,
  defaults({ spec, status }) {
    defaultClaimSpec(spec);
    for (const result of status.allocation?.devices.results ?? []) defaultTolerations(result);
  },
  prepareCreate(draft) {
    draft.status = {};
  },
  prepareUpdate(draft, old) {
    draft.status = old.status;
  },
  resetFields: [['status']],
  async validate({ metadata, spec }, at, context) {
    await validateRequestedAccess(spec, at, context);
    validateMetadata(metadata, at, dnsSubdomain, true);
    await validateClaimSpec(spec, at.field('spec'));
  },
  async validateUpdate({ metadata, spec }, old, at) {
    validateMetadata(metadata, at, dnsSubdomain, true);
    await validateClaimSpec(spec, at.field('spec'));
    validateMetadataUpdate(metadata, old.metadata, at);
    at.field('spec').immutable(spec, old.spec, goValue('resource.v1.ResourceClaimSpec', spec));
    await validateClaimSpec(spec, at.field('spec'));
  },
  columns: [nameColumn, { name: 'State', cell: stateOf }, ageColumn],
  subresources: { status: claimStatus },
});

function validateTemplateSpec({ spec: { metadata, spec } }: ResourceClaimTemplate, at: Check): Promise<void> {
  const { labels, annotations } = metadata;
  validateLabels(labels, at.field('metadata.labels'));
  validateAnnotations(annotations, at.field('metadata.annotations'));
  for (const field of setFields(metadata).filter((name) => name !== 'labels' && name !== 'annotations'))
    at.field(`metadata.${field}`).forbidden('cannot be set');
  return validateClaimSpec(spec, at.field('spec'));
}

export const resourceClaimTemplates = defineResource<ResourceClaimTemplate>({
  ...DEVICES,
  kind: 'ResourceClaimTemplate',
  plural: 'resourceclaimtemplates',
  namespaced: true,
  defaults: ({ spec }) => defaultClaimSpec(spec.spec),
  async validate(template, at, context) {
    await validateRequestedAccess(template.spec.spec, at, context);
    validateMetadata(template.metadata, at, dnsSubdomain, true);
    await validateTemplateSpec(template, at.field('spec'));
  },
  async validateUpdate(template, old, at) {
    validateMetadata(template.metadata, at, dnsSubdomain, true);
    await validateTemplateSpec(template, at.field('spec'));
    validateMetadataUpdate(template.metadata, old.metadata, at);
    at.field('spec').immutable(
      template.spec,
      old.spec,
      goValue('resource.v1.ResourceClaimTemplateSpec', template.spec),
    );
    await validateTemplateSpec(template, at.field('spec'));
  },
  columns: [nameColumn, ageColumn],
});
