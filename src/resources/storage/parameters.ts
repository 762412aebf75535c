// What a StorageClass and a VolumeAttributesClass pass to their driver.
import { byteLength } from '../../api/go-format.ts';
import type { Check } from '../../api/validation/check.ts';
import { qualifiedName } from '../../api/validation/formats.ts';

const MAX_PARAMETERS = 512;
const MAX_BYTES = 256 * 1024;

export function validateProvisioner(name: string, at: Check): void {
  at.present(name.toLowerCase(), qualifiedName);
}

export const sizeOfEntries = (map: Record<string, string> | undefined): number =>
  byteLength(
    Object.entries(map ?? {})
      .flat()
      .join(''),
  );

export function validateParameters(parameters: Record<string, string> | undefined, at: Check): void {
  const keys = Object.keys(parameters ?? {});
  if (keys.length > MAX_PARAMETERS) {
    at.tooLong(MAX_PARAMETERS);
    return;
  }
  if (keys.includes('')) at.invalid('', 'field can not be empty.');
  if (sizeOfEntries(parameters) > MAX_BYTES) at.tooLong(MAX_BYTES);
}
