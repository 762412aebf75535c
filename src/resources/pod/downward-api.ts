// References from a pod's files and environment to its own fields and resources.
import type { ObjectFieldSelector, ResourceFieldSelector } from '../../api/generated/core-v1.ts';
import { formatQuantity, nanosOf, parseQuantity } from '../../api/quantity.ts';
import type { Check } from '../../api/validation/check.ts';
import { qualifiedName } from '../../api/validation/formats.ts';

export const FILE_FIELDS = [
  'metadata.annotations',
  'metadata.labels',
  'metadata.name',
  'metadata.namespace',
  'metadata.uid',
];
export const ENV_FIELDS = [
  'metadata.name',
  'metadata.namespace',
  'metadata.uid',
  'spec.nodeName',
  'spec.serviceAccountName',
  'status.hostIP',
  'status.hostIPs',
  'status.podIP',
  'status.podIPs',
];
const KNOWN_FIELDS = [...FILE_FIELDS, ...ENV_FIELDS, 'spec.restartPolicy', 'spec.schedulerName', 'status.phase'];

const RESOURCES = ['limits', 'requests'].flatMap((list) =>
  ['cpu', 'ephemeral-storage', 'memory'].map((name) => `${list}.${name}`),
);
const BYTE_DIVISORS = ['1', '1k', '1M', '1G', '1T', '1P', '1E', '1Ki', '1Mi', '1Gi', '1Ti', '1Pi', '1Ei'];
const BYTE_RESOURCES = { memory: 'memory', 'ephemeral-storage': 'local ephemeral storage', 'hugepages-': 'hugepages' };

export function validateFieldRef({ apiVersion, fieldPath }: ObjectFieldSelector, at: Check, allowed: string[]): void {
  const pathAt = at.field('fieldPath');
  if (!at.field('apiVersion').present(apiVersion) || !pathAt.present(fieldPath)) return;
  const refuse = (why: string): void => pathAt.invalid(fieldPath, `error converting fieldPath: ${why}`);
  const open = fieldPath.endsWith("']") ? fieldPath.slice(0, -2).indexOf("['") : -1;
  const map = fieldPath.slice(0, open);
  const key = fieldPath.slice(open + 2, -2);
  const field = fieldPath === 'spec.host' ? 'spec.nodeName' : fieldPath;
  if (apiVersion !== 'v1') refuse(`unsupported pod version: ${apiVersion}`);
  else if (open <= 0) {
    if (KNOWN_FIELDS.includes(field)) pathAt.oneOf(field, allowed);
    else refuse(`field label not supported: ${fieldPath}`);
  } else if (map === 'metadata.labels') at.format(key, qualifiedName);
  else if (map === 'metadata.annotations') at.format(key.toLowerCase(), qualifiedName);
  else refuse(`field label does not support subscript: ${fieldPath}`);
}

function validateDivisor({ resource, divisor }: ResourceFieldSelector, at: Check): void {
  if (nanosOf(divisor) === 0n) return;
  const unit = formatQuantity(parseQuantity(divisor));
  const name = /^(?:limits|requests)\.(cpu$|memory$|ephemeral-storage$|hugepages-)/.exec(resource)?.[1];
  if (name === 'cpu') {
    if (unit !== '1' && unit !== '1m')
      at.invalid(resource, "only divisor's values 1m and 1 are supported with the cpu resource");
  } else if (name && !BYTE_DIVISORS.includes(unit)) {
    const label = BYTE_RESOURCES[name as keyof typeof BYTE_RESOURCES];
    at.invalid(resource, `only divisor's values ${BYTE_DIVISORS.join(', ')} are supported with the ${label} resource`);
  }
}

/** A file has no container of its own, so it must name one. */
export function validateResourceFieldRef(selector: ResourceFieldSelector, at: Check, inFile: boolean): void {
  const { containerName, resource } = selector;
  if (inFile && !containerName) at.field('containerName').required();
  else if (at.field('resource').present(resource) && !/^(limits|requests)\.hugepages-/.test(resource)) {
    at.field('resource').oneOf(resource, RESOURCES);
  }
  validateDivisor(selector, at.field('divisor'));
}
