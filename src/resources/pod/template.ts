import type { PodTemplateSpec } from '../../api/generated/core-v1.ts';
import type { Check } from '../../api/validation/check.ts';
import { validateAnnotations, validateLabels } from '../../api/validation/metadata.ts';
import { validatePodAnnotations, validateProfilesAgree } from './annotations.ts';
import { validatePodSpec } from './spec.ts';

export function validateTemplateMetadata({ metadata, spec }: PodTemplateSpec, at: Check): void {
  validateLabels(metadata.labels, at.field('labels'));
  validateAnnotations(metadata.annotations, at.field('annotations'));
  validatePodAnnotations(metadata.annotations, spec, at.field('annotations'));
}

export function validatePodTemplate(template: PodTemplateSpec, at: Check): void {
  const { spec } = template;
  validateTemplateMetadata(template, at);
  validatePodSpec(spec, at.field('spec'));
  validateProfilesAgree(template, at.field('spec'));
  if (spec.ephemeralContainers) {
    at.field('spec.ephemeralContainers').forbidden('ephemeral containers not allowed in pod template');
  }
}
