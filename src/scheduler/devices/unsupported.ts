// The API server admits the fields of alpha device features. An allocation that passed over them would be wrong.
import type { Device, ResourceClaim } from '../../api/generated/resource-v1.ts';
import { keyOf } from '../../api/object.ts';
import type { Offer } from './pools.ts';

const OF_DEVICES = [
  'allNodes',
  'allowMultipleAllocations',
  'bindingConditions',
  'bindsToNode',
  'consumesCounters',
  'nodeName',
  'nodeSelector',
  'taints',
] as const satisfies (keyof Device)[];

const refusal = (subject: string, field: string | undefined): string | undefined =>
  field && `${subject} has ${field}, which Coracle's scheduler does not support`;

export const unsupportedInDevice = ({ id, device }: Offer): string | undefined =>
  refusal(
    `device ${id}`,
    OF_DEVICES.find((field) => device[field]),
  );

export function unsupportedInClaim({ metadata, spec: { devices } }: ResourceClaim): string | undefined {
  const { constraints = [], requests } = devices;
  const ways = (requests ?? []).flatMap(({ exactly, firstAvailable = [] }) => [exactly, ...firstAvailable]);
  const subject = `claim ${keyOf(metadata)}`;
  if (constraints.some(({ distinctAttribute }) => distinctAttribute)) return refusal(subject, 'distinctAttribute');
  return refusal(subject, ways.some((way) => way?.capacity) ? 'capacity' : undefined);
}
