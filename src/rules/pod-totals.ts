import type { PodSpec } from '../api/generated/core-v1.ts';
import { addQuantities, compareQuantities } from '../api/quantity.ts';

type Amounts = Map<string, string>;

function plus(amounts: Amounts, more: Record<string, string> = {}): Amounts {
  const sum = new Map(amounts);
  for (const [name, quantity] of Object.entries(more)) sum.set(name, addQuantities(sum.get(name), quantity));
  return sum;
}

/**
 * The most that a pod's containers ask for at any one time, in the notation that they use. Sidecars run beside
 * everything that starts after them.
 */
export function containerTotals(spec: PodSpec, list: 'requests' | 'limits'): Amounts {
  let total: Amounts = new Map();
  for (const { resources } of spec.containers ?? []) total = plus(total, resources[list]);
  let sidecars: Amounts = new Map();
  const stages = (spec.initContainers ?? []).map(({ resources, restartPolicy }) => {
    const stage = plus(sidecars, resources[list]);
    if (restartPolicy === 'Always') {
      sidecars = stage;
      total = plus(total, resources[list]);
    }
    return stage;
  });
  for (const [name, quantity] of stages.flatMap((stage) => [...stage])) {
    if (!total.has(name) || compareQuantities(quantity, total.get(name)) > 0) total.set(name, quantity);
  }
  return total;
}

/** What is set for the whole pod stands in for the total of its containers. Overhead is not included. */
export const podTotals = (spec: PodSpec, list: 'requests' | 'limits'): Record<string, string> => ({
  ...Object.fromEntries(containerTotals(spec, list)),
  ...spec.resources?.[list],
});
