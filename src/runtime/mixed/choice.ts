// Which of a pod's containers are simulated, on a node that has both kinds.
import type { Container, Pod } from '../../api/generated/core-v1.ts';
import { containersOf } from '../../rules/containers.ts';
import { matchesImage } from '../../rules/image-name.ts';
import { coversContainer, type Rule } from '../simulated/outcome.ts';

export interface Choice {
  /** Whether pods are simulated unless `images` says otherwise, or real unless a rule does. */
  simulatesByDefault: boolean;
  /** The patterns of the `images` option. */
  mapped: readonly string[];
  rules(): readonly Rule[];
}

export type Simulates = (container: Container) => boolean;

/** Undefined for a pod that is wholly real, whatever is added to it. Later labels and rules do not change the answer. */
export function simulatedPartOf(pod: Pod, { simulatesByDefault, mapped, rules }: Choice): Simulates | undefined {
  const isMapped = ({ image = '' }: Container): boolean => mapped.some((pattern) => matchesImage(pattern, image));
  if (simulatesByDefault) return (container) => !isMapped(container);
  const selecting = rules().filter(({ selects }) => selects(pod));
  const isCovered = (container: Container): boolean => selecting.some((rule) => coversContainer(rule, container));
  if (!containersOf(pod).some(isCovered)) return undefined;
  return (container) => isCovered(container) || !isMapped(container);
}
