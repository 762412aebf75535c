// What only the mutations of a policy may use: `Object{...}`, `JSONPatch{...}` and `jsonpatch.escapeKey`.
import type { Extension } from './checker.ts';
import { overload, scanning } from './overload.ts';
import { DYN, named, STRING, type Type } from './types.ts';
import { fail, Struct, typeNameOf, type Value } from './values.ts';

const POINTERS = ['op', 'path', 'from'];
const GO_TYPES: Record<string, string> = { int: 'int64', uint: 'uint64', double: 'float64' };

/** Upstream takes any other field to be of a type with no name, which nothing fits. */
const JSON_PATCH: Type = {
  ...named('JSONPatch'),
  field: (name) => (name === 'value' ? DYN : POINTERS.includes(name) ? STRING : named('')),
};

class Operation extends Struct {
  override get(key: Value): Value {
    return super.get(key) ?? (key === 'value' ? null : '');
  }
}

function operation(fields: ReadonlyMap<string, Value>): Operation {
  for (const [name, value] of fields) {
    const type = typeNameOf(value);
    if (name !== 'value' && type !== 'string')
      fail(`unexpected type ${GO_TYPES[type] ?? type} for JSONPatchType '${name}' field`);
  }
  return new Operation(JSON_PATCH.name, fields);
}

const escapeKey = (key: string): string => key.replaceAll('~', '~0').replaceAll('/', '~1');
const ESCAPE_KEY = [overload('jsonpatch.escapeKey(string) string', escapeKey, scanning())];

export const PATCH_TYPES: Extension = {
  typeNamed(name) {
    if (name === JSON_PATCH.name) return JSON_PATCH;
    return /^Object(?:\.|$)/.test(name) ? { ...named(name), field: () => DYN } : undefined;
  },
  construct: (name, fields) => (name === JSON_PATCH.name ? operation(fields) : new Struct(name, fields)),
  overloadsOf: (name) => ESCAPE_KEY.find((each) => each.name === name) && ESCAPE_KEY,
};
