import { CALL_COST_LIMIT } from './meter.ts';
import { compile } from './program.ts';
import { BOOL, DYN, formatType, mapOf, named, objectOf, STRING, type Type } from './types.ts';

const bounded = (type: Type, maxSize: number): Type => ({ ...type, maxSize });

/** Attributes and capacities are grouped by the domain of their names. */
const byDomain = (value: Type): Type =>
  bounded(mapOf(bounded(STRING, 63), bounded(mapOf(bounded(STRING, 32), value), 32)), 32);

/** Why an expression cannot be used to select devices. */
export function deviceSelectorProblem(
  expression: string,
): { type: 'invalid' | 'forbidden'; detail: string } | undefined {
  const device = objectOf('kubernetes.DRADevice', {
    driver: bounded(STRING, 63),
    attributes: byDomain(bounded(DYN, 64)),
    capacity: byDomain(named('kubernetes.Quantity')),
  });
  const program = compile(expression, new Map([['device', device]]), { bindings: true });
  if (typeof program === 'string') return { type: 'invalid', detail: `compilation failed: ${program}` };
  if (program.type.name !== BOOL.name && program.type.name !== DYN.name) {
    return { type: 'invalid', detail: `must evaluate to bool or the unknown type, not ${formatType(program.type)}` };
  }
  if (program.flaw) return { type: 'invalid', detail: `program instantiation failed: ${program.flaw}` };
  const affordable = program.estimate(device) <= CALL_COST_LIMIT;
  return affordable ? undefined : { type: 'forbidden', detail: 'too complex, exceeds cost limit' };
}
