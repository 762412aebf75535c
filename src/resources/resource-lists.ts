// The names and amounts of compute resources, which pods, nodes and quotas all list.
import { quote } from '../api/go-format.ts';
import { milliValue, nanosOf, roundUpToMilli } from '../api/quantity.ts';
import type { Check } from '../api/validation/check.ts';
import { qualifiedName } from '../api/validation/formats.ts';
import { setOwn } from '../base/json.ts';

export type ResourceList = Record<string, string>;

const COUNTED = [
  'pods',
  'resourcequotas',
  'services',
  'replicationcontrollers',
  'secrets',
  'configmaps',
  'persistentvolumeclaims',
  'services.nodeports',
  'services.loadbalancers',
];
const MEASURED = /^(?:(?:requests\.|limits\.)?(?:cpu|memory|ephemeral-storage)|(?:requests\.)?storage)$/;

export const isHugePages = (name: string): boolean => name.startsWith('hugepages-');

export const isNativeResource = (name: string): boolean => !name.includes('/') || name.includes('kubernetes.io/');

export const isExtendedResource = (name: string): boolean =>
  !isNativeResource(name) && !name.startsWith('requests.') && !qualifiedName(`requests.${name}`).length;

/** Whether a request may be less than its limit. */
export const canOvercommit = (name: string): boolean => isNativeResource(name) && !isHugePages(name);

export const isFractional = (quantity: string | undefined): boolean =>
  !/^\d{1,3}(?:[KMG]i)?$/.test(quantity ?? '0') && milliValue(quantity) % 1000 !== 0;

export function roundResources(list: ResourceList | undefined): void {
  for (const name in list) {
    const rounded = roundUpToMilli(list[name] ?? '0');
    if (rounded !== list[name]) setOwn(list, name, rounded);
  }
}

export function validateResourceName(name: string, at: Check): void {
  if (MEASURED.test(name) || COUNTED.includes(name)) return;
  if (qualifiedName(name).length) at.format(name, qualifiedName);
  else if (!name.includes('/') && !isHugePages(name) && !name.startsWith('requests.hugepages-')) {
    at.invalid(name, 'must be a standard resource type or fully qualified');
  }
}

export function validateNonNegativeQuantity(quantity: string, at: Check): void {
  if (quantity.startsWith('-') && nanosOf(quantity) < 0n) at.invalid(quantity, 'must be greater than or equal to 0');
}

export function validateResourceQuantity(name: string, quantity: string, at: Check): void {
  validateNonNegativeQuantity(quantity, at);
  if ((COUNTED.includes(name) || isExtendedResource(name)) && isFractional(quantity)) {
    at.invalid(quantity, 'must be an integer');
  }
}

export function fractionalBytesWarning(path: string, quantity: string | undefined): string[] {
  if (quantity === undefined || !isFractional(quantity)) return [];
  return [`${path}: fractional byte value ${quote(quantity)} is invalid, must be an integer`];
}
