import type { Clock } from '../../base/clock.ts';
import type { Random } from '../../base/random.ts';
import type { ContainerRuntime, NodeRuntime } from '../runtime.ts';
import { SimulatedNode } from './node.ts';
import type { Rule } from './outcome.ts';

export interface SimulatedRuntime extends ContainerRuntime<NodeRuntime> {
  rules(): readonly Rule[];
  /** Replaces the rules, for running pods too. */
  setRules(rules: readonly Rule[]): void;
}

/** Runs and dials nothing: a container does what its outcome says. One such runtime can serve any number of nodes. */
export function simulatedRuntime(clock: Clock, initialRules: readonly Rule[] = [], random?: Random): SimulatedRuntime {
  const nodes = new Map<string, SimulatedNode>();
  let rules = initialRules;
  return {
    async open(setup) {
      const node = new SimulatedNode(clock, setup, () => rules, random);
      nodes.set(setup.name, node);
      setup.signal.addEventListener('abort', () => nodes.get(setup.name) === node && nodes.delete(setup.name));
      return node;
    },
    rules: () => rules,
    setRules(next) {
      rules = next;
      for (const node of nodes.values()) node.reconsider();
    },
  };
}
