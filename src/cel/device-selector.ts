import type { SelectionQuery, Verdict } from '../api/device-selection.ts';
import { exert } from '../base/effort.ts';
import { deviceValue } from './device-values.ts';
import { CALL_COST_LIMIT } from './meter.ts';
import { compile, type Program } from './program.ts';
import { BOOL, DYN, formatType, mapOf, named, objectOf, STRING, type Type } from './types.ts';
import { typeNameOf, type Value } from './values.ts';

const bounded = (type: Type, maxSize: number): Type => ({ ...type, maxSize });

/** Attributes and capacities are grouped by the domain of their names. */
const byDomain = (value: Type): Type =>
  bounded(mapOf(bounded(STRING, 63), bounded(mapOf(bounded(STRING, 32), value), 32)), 32);

const DEVICE = objectOf('kubernetes.DRADevice', {
  driver: bounded(STRING, 63),
  attributes: byDomain(bounded(DYN, 64)),
  capacity: byDomain(named('kubernetes.Quantity')),
});

/** About what it takes to make the variable for one device. */
const EFFORT_PER_DEVICE = 20;

const compileSelector = (expression: string): Program | string =>
  compile(expression, new Map([['device', DEVICE]]), { bindings: true });

/** Why an expression cannot be used to select devices. */
export function deviceSelectorProblem(
  expression: string,
): { type: 'invalid' | 'forbidden'; detail: string } | undefined {
  const program = compileSelector(expression);
  if (typeof program === 'string') return { type: 'invalid', detail: `compilation failed: ${program}` };
  if (program.type.name !== BOOL.name && program.type.name !== DYN.name) {
    return { type: 'invalid', detail: `must evaluate to bool or the unknown type, not ${formatType(program.type)}` };
  }
  if (program.flaw) return { type: 'invalid', detail: `program instantiation failed: ${program.flaw}` };
  const affordable = program.estimate(DEVICE) <= CALL_COST_LIMIT;
  return affordable ? undefined : { type: 'forbidden', detail: 'too complex, exceeds cost limit' };
}

const CONVERSION_ERRORS: Record<string, string> = {
  string: "unsupported native conversion from string to 'bool'",
  'kubernetes.Semver': "type conversion error from 'Semver' to 'bool'",
};

function notBool(type: string): string {
  const cause = CONVERSION_ERRORS[type] ?? `unsupported type conversion from '${type}' to bool`;
  return `CEL result of type ${type} could not be converted to bool: ${cause}`;
}

function verdictOn(device: Value, programs: readonly (Program | string)[]): Verdict {
  for (const [index, program] of programs.entries()) {
    if (typeof program === 'string') return { index, error: program };
    const { value = null, error } = program.run(() => device, { remaining: CALL_COST_LIMIT });
    if (error !== undefined) return { index, error };
    if (value === false) return false;
    if (value === true) continue;
    return { index, error: notBool(typeNameOf(value)) };
  }
  return true;
}

export function selectDevices({ expressions, slices }: SelectionQuery): Verdict[][] {
  const programs = expressions.map(compileSelector);
  return slices.map(({ driver, devices }) => {
    exert(devices.length * EFFORT_PER_DEVICE);
    return devices.map((device) => verdictOn(deviceValue(driver, device), programs));
  });
}
