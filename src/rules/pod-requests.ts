import type { Container, PodSpec } from '../api/generated/core-v1.ts';
import { milliValue, wholeValue } from '../api/quantity.ts';

/** By resource name: thousandths of a core for `cpu`, and whole units for the rest. */
export type Amounts = Map<string, number>;

export function amountsOf(list: Readonly<Record<string, string>> = {}): Amounts {
  return new Map(Object.entries(list).map(([name, text]) => [name, (name === 'cpu' ? milliValue : wholeValue)(text)]));
}

/** Adds `amounts` into `total`, or takes them away with a `sign` of -1. */
export function addAmounts(total: Amounts, amounts: Amounts, sign = 1): Amounts {
  for (const [name, amount] of amounts) total.set(name, (total.get(name) ?? 0) + sign * amount);
  return total;
}

function raiseTo(peak: Amounts, amounts: Amounts): Amounts {
  for (const [name, amount] of amounts) peak.set(name, Math.max(peak.get(name) ?? 0, amount));
  return peak;
}

/** For an init container: whether it keeps running beside the others. */
export const isSidecar = (container: Container): boolean => container.restartPolicy === 'Always';

/** The most that the pod needs at any one time. `assumed` stands in for the requests that a container leaves out. */
export function podRequests(spec: PodSpec, assumed?: Readonly<Record<string, string>>): Amounts {
  const requestsOf = ({ resources }: Container): Amounts => amountsOf({ ...assumed, ...resources.requests });
  const running: Amounts = new Map();
  const peak: Amounts = new Map();
  for (const container of spec.initContainers ?? []) {
    if (isSidecar(container)) addAmounts(running, requestsOf(container));
    else raiseTo(peak, addAmounts(requestsOf(container), running));
  }
  for (const container of spec.containers ?? []) addAmounts(running, requestsOf(container));
  const total = new Map([...raiseTo(peak, running), ...amountsOf(spec.resources?.requests)]);
  return addAmounts(total, amountsOf(spec.overhead));
}
