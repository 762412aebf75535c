import { overloadsOf } from './library/index.ts';
import type { Meter } from './meter.ts';
import type { Overload } from './overload.ts';
import { DYN, type Type } from './types.ts';
import { fail, isList, Mapping, typeNameOf, type Value } from './values.ts';

/** A list is taken to be of its first item's type. */
function isOfType(value: Value, { name, params, variable }: Type): boolean {
  if (variable || name === DYN.name) return true;
  if (name === 'map') return value instanceof Mapping;
  if (name !== 'list') return typeNameOf(value) === name;
  return isList(value) && (value.length === 0 || isOfType(value[0] as Value, params[0] as Type));
}

function accepts({ params }: Overload, args: readonly Value[]): boolean {
  for (let index = 0; index < params.length; index++) {
    if (!isOfType(args[index] as Value, params[index] as Type)) return false;
  }
  return true;
}

/** The functions that upstream looks up on their first argument, which fail without naming the types. */
const OF_RECEIVER = /^(?:[^a-z]|(?:size|matches|contains|startsWith|endsWith)$)/;

function mismatch(name: string, args: readonly Value[]): never {
  if (!OF_RECEIVER.test(name)) fail(`no such overload: ${name}(${args.map(typeNameOf).join(', ')})`);
  const first = args[0] as Value;
  const known = overloadsOf(name)?.some(({ params }) => isOfType(first, params[0] as Type));
  return fail(
    known || typeof first === 'string' || /^(?:!_|contains|.*With)$/.test(name)
      ? 'no such overload'
      : `no such overload: ${name}`,
  );
}

/** Calls whichever of the overloads fits the arguments, and charges its price, less the 1 that even a failed call pays. */
export function dispatch(overloads: readonly Overload[], args: readonly Value[], meter: Meter): Value {
  for (const overload of overloads) {
    if (!accepts(overload, args)) continue;
    const result = overload.run(...args, meter);
    const priced = overloads.length === 1 || !overload.needsStaticType;
    if (priced && overload.cost) meter.charge(overload.cost(args, result) - 1);
    return result;
  }

  return mismatch(overloads[0]?.name ?? '', args);
}
