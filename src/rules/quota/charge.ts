import type { ResourceQuota } from '../../api/generated/core-v1.ts';
import type { KubeObject } from '../../api/object.ts';
import { compareQuantities, formatQuantity, nanosOf, parseQuantity } from '../../api/quantity.ts';
import { own } from '../../base/json.ts';
import { addUsage, only, type Usage } from './amounts.ts';
import { covers, type Meter } from './meters.ts';

export interface Write {
  meter: Meter;
  object: KubeObject;
  old: KubeObject | undefined;
  now: number;
}

const show = (usage: Usage, names: readonly string[]): string =>
  names.map((name) => `${name}=${usage[name]}`).join(',');

/** What is more than before. What is less is left for the controller to give back. */
function increase(usage: Usage, before: Usage): Usage {
  const entries = Object.entries(usage).flatMap(([name, text]) => {
    const amount = parseQuantity(text);
    const nanos = amount.nanos - nanosOf(own(before, name));
    return nanos > 0n ? [[name, formatQuantity({ ...amount, nanos })]] : [];
  });
  return Object.fromEntries(entries);
}

/** The quota's `status.used` after a write, or why it refuses the write. Neither, if the write takes nothing from it. */
export function charge(
  quota: ResourceQuota,
  { meter, object, old, now }: Write,
): { used?: Usage; unusable?: string; exceeded?: string } {
  const { name } = quota.metadata;
  const { hard = {}, used = {} } = quota.status;
  const limited = Object.keys(hard).filter(meter.measures).sort();
  if (!limited.length || !covers(quota, meter, object)) return {};
  const unstated = meter.unstated?.(object, limited) ?? [];
  if (unstated.length) return { unusable: `failed quota: ${name}: must specify ${unstated.join('; ')}` };
  if (limited.some((each) => own(used, each) === undefined))
    return { unusable: `status unknown for quota: ${name}, resources: ${limited.join(',')}` };

  const before = old && covers(quota, meter, old) ? meter.usage(old, now) : {};
  const requested = only(increase(meter.usage(object, now), before), limited);
  if (!Object.keys(requested).length) return {};
  const total = addUsage({ ...used }, requested);
  const over = limited.filter((each) => own(requested, each) && compareQuantities(total[each], hard[each]) > 0);
  if (!over.length) return { used: total };
  return {
    exceeded: `exceeded quota: ${name}, requested: ${show(requested, over)}, used: ${show(used, over)}, limited: ${show(hard, over)}`,
  };
}
