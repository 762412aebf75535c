// The counters that the partitions of one device share.
import type { Counter, Device, ResourceSliceSpec } from '../../api/generated/resource-v1.ts';
import type { Check } from '../../api/validation/check.ts';
import { dnsLabel } from '../../api/validation/formats.ts';
import { validateDistinct } from './vocabulary.ts';

type Counted = { counters?: Record<string, Counter> | null };

const MAX_COUNTERS = 32;
const MAX_CONSUMED_IN_SLICE = 1024;

const countOf = (holders: readonly Counted[] = []): number =>
  holders.reduce((sum, { counters }) => sum + Object.keys(counters ?? {}).length, 0);

function validateCounters({ counters }: Counted, at: Check): void {
  const names = Object.keys(counters ?? {});
  if (!names.length) at.field('counters').required();
  for (const name of names) at.field('counters').item(name).format(name, dnsLabel);
}

export function validateConsumption(
  { consumesCounters }: Device,
  at: Check,
  { sharedCounters }: ResourceSliceSpec,
): void {
  const list = at.field('consumesCounters');
  list.each(consumesCounters, (consumption, item) => {
    item.field('counterSet').present(consumption.counterSet);
    validateCounters(consumption, item);
  });
  validateDistinct(consumesCounters, list, ({ counterSet }) => counterSet, 'counterSet');
  const count = countOf(consumesCounters);
  if (count > MAX_COUNTERS) at.invalid(count, `the total number of counters must not exceed ${MAX_COUNTERS}`);
  list.each(consumesCounters, ({ counterSet, counters }, item) => {
    const set = sharedCounters?.findLast(({ name }) => name === counterSet);
    const where = 'defined in the ResourceSlice sharedCounters';
    if (!set) return item.field('counterSet').invalid(counterSet, `must reference a counterSet ${where}`);
    for (const name of Object.keys(counters ?? {}))
      if (!Object.hasOwn(set.counters ?? {}, name))
        item.field('counters').invalid(name, `must reference a counter ${where}`);
  });
}

export function validateSharedCounters({ devices, sharedCounters }: ResourceSliceSpec, at: Check): void {
  const consumed = countOf(devices?.flatMap(({ consumesCounters = [] }) => consumesCounters));
  if (consumed > MAX_CONSUMED_IN_SLICE)
    at.field('devices').invalid(
      consumed,
      `the total number of counters in devices must not exceed ${MAX_CONSUMED_IN_SLICE}`,
    );
  const list = at.field('sharedCounters');
  const shared = countOf(sharedCounters);
  if (shared > MAX_COUNTERS)
    list.invalid(shared, `the total number of shared counters must not exceed ${MAX_COUNTERS}`);
  list.each(sharedCounters, (set, item) => {
    item.field('name').present(set.name, dnsLabel);
    validateCounters(set, item);
  });
  validateDistinct(sharedCounters, list, ({ name }) => name, 'name');
}
