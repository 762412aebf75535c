import { own } from '../../base/json.ts';
import { aggregate } from '../go-format.ts';
import type { ReleaseFacts } from './facts.ts';
import { supportOf } from './gate-support.ts';
import type { Switches } from './switches.ts';

/** Each stands for the gates of its stage that are not named. */
const WHOLE_STAGES: Record<string, string> = { ALPHA: 'AllAlpha', BETA: 'AllBeta' };

/** By gate, another without which upstream acts as if it were off. */
const NEEDS: Record<string, string> = { DRADeviceBindingConditions: 'DRAResourceClaimDeviceStatus' };

/** Every gate's position. Throws at what upstream refuses, and at a position that cannot be honoured. */
export function switchGates({ gates }: ReleaseFacts, switches: Switches): Switches {
  const problems = Object.entries(switches).flatMap(([name, isOn]) => {
    const [, byDefault, isLocked] = own(gates, name) ?? [];
    if (byDefault === undefined) return `unrecognized feature gate: ${name}`;
    return isLocked && isOn !== byDefault
      ? `cannot set feature gate ${name} to ${isOn}, feature is locked to ${byDefault}`
      : [];
  });
  if (problems.length) throw new Error(aggregate(problems));

  const positions: Record<string, boolean> = {};
  const refused: string[] = [];
  for (const [name, [stage, byDefault]] of Object.entries(gates)) {
    const isOn = switches[name] ?? switches[WHOLE_STAGES[stage] ?? ''] ?? byDefault;
    if (isOn !== byDefault && supportOf(name) === 'fixed') refused.push(`${name}=${isOn}`);
    positions[name] = isOn;
  }
  if (refused.length)
    throw new Error(
      `not supported: --feature-gates=${refused}. That would change answers in a way that Coracle lacks: set each to its default by name, or see docs/compatibility.md in the coracle package`,
    );
  for (const [name, needed] of Object.entries(NEEDS)) if (positions[name]) positions[name] = positions[needed] ?? false;
  return positions;
}
