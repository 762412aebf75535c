import { type Schema, valuesOf } from '../../api/crd-schema.ts';
import type { Check } from '../../api/validation/check.ts';
import { own } from '../../base/json.ts';

/** Follows a rule's `fieldPath`, such as `.a['b.c']`, from `at`. Undefined if it does not lead anywhere in the schema. */
export function followFieldPath(path: string, root: Schema, at: Check): Check | undefined {
  const step = /\.([^.[\]]+)|\['((?:[^'\\]|\\['\\abfnrtv])*)'\]/y;
  let schema = root;
  let position = at;
  while (step.lastIndex < path.length) {
    const [, plain, quoted] = step.exec(path) ?? [];
    const name = plain ?? quoted?.replace(/\\(['\\])/g, '$1');
    if (name === undefined) return undefined;
    const next = schema.properties ? own(schema.properties, name) : valuesOf(schema);
    if (!next) return undefined;
    position = schema.properties ? position.field(name) : position.item(name);
    schema = next;
  }
  return position;
}
