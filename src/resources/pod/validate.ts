import type { Pod } from '../../api/generated/core-v1.ts';
import type { Check } from '../../api/validation/check.ts';
import { dnsSubdomain } from '../../api/validation/formats.ts';
import { validateMetadata } from '../../api/validation/metadata.ts';
import { validatePodAnnotations, validateProfilesAgree } from './annotations.ts';
import { validateImageSpaces } from './containers.ts';
import { validatePodSpec } from './spec.ts';

/** What must hold of a pod whenever its spec is written. */
export function validatePod({ metadata, spec }: Pod, root: Check): void {
  const at = root.field('spec');
  validateMetadata(metadata, root, dnsSubdomain, true);
  validatePodAnnotations(metadata.annotations, spec, root.field('metadata.annotations'));
  validatePodSpec(spec, at, metadata);
  if (!spec.serviceAccountName) {
    at.field('volumes').each(spec.volumes, ({ projected }, volume) => {
      volume.field('projected.sources').each(projected?.sources, ({ serviceAccountToken }, source) => {
        if (!serviceAccountToken) return;
        source.field('serviceAccountToken').forbidden('must not be specified when serviceAccountName is not set');
      });
    });
  }
  at.field('containers').each(spec.containers, validateImageSpaces);
  at.field('initContainers').each(spec.initContainers, validateImageSpaces);
}

export function validateNewPod(pod: Pod, root: Check): void {
  const { ephemeralContainers, nodeName, schedulingGates } = pod.spec;
  validatePod(pod, root);
  if (ephemeralContainers) {
    root.field('spec.ephemeralContainers').forbidden('cannot be set on create');
  }
  if (nodeName && schedulingGates) {
    root.field('spec.nodeName').forbidden('cannot be set until all schedulingGates have been cleared');
  }
  validateProfilesAgree(pod, root.field('spec'));
}
