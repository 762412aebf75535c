import type { AdmissionTarget } from '../registry/admission.ts';

/** Whether a write is to this resource itself, as opposed to one of its subresources. */
export function isWriteTo({ resource, subresource }: AdmissionTarget, plural: string, group = ''): boolean {
  return resource.plural === plural && resource.group === group && subresource === '';
}
