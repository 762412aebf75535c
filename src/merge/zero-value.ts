import { ZEROS as SCALAR_ZEROS } from '../api/go-value.ts';
import type { StructShape } from '../api/shape.ts';
import type { JsonObject } from '../base/json.ts';
import { perObject } from '../base/lazy.ts';

const ZEROS: typeof SCALAR_ZEROS = { ...SCALAR_ZEROS, duration: '0s' };

/** These are structs in Go, which `omitempty` does not omit. */
const NEVER_EMPTY = ['struct', 'time', 'microTime', 'duration', 'quantity', 'intOrString', 'raw'];

/** An object in which nothing has been set, as Go would marshal it. */
export const zeroValue: (struct: StructShape) => JsonObject = perObject((struct) => {
  const zero: JsonObject = {};
  for (const { name, shape, pointer, omitEmpty, omitZero } of struct.fields) {
    if (omitZero || (omitEmpty && (pointer || !NEVER_EMPTY.includes(shape.type)))) continue;
    zero[name] = pointer ? null : shape.type === 'struct' ? zeroValue(shape) : (ZEROS[shape.type] ?? null);
  }
  return zero;
});
