import type { ListShape, MapShape, ScalarShape, Shape, StructShape } from '../api/shape.ts';
import { unionOf } from '../api/unions.ts';
import { isObject, type JsonObject } from '../base/json.ts';
import { goSyntax, goType, goValue } from './go-value.ts';
import { itemElement, printElement, UnidentifiedItem } from './path-element.ts';

/** Each problem begins with its path, which is built on the way out so that a valid value costs nothing. */
type Problems = readonly string[];

const NONE: Problems = [];

const expected = (what: string, value: unknown): Problems => [`: expected ${what}, got &{${goValue(value)}}`];

function checkScalar(value: unknown, { type }: ScalarShape): Problems {
  switch (type) {
    case 'string':
    case 'bytes':
    case 'duration':
      if (typeof value === 'string') return NONE;
      return [`: expected string, got &value.valueUnstructured{Value:${goSyntax(value)}}`];
    case 'bool':
      return typeof value === 'boolean' ? NONE : expected('boolean', value);
    case 'int32':
    case 'int64':
    case 'double':
      if (typeof value === 'number' || typeof value === 'bigint') return NONE;
      return [`: expected numeric (int or float), got ${goType(value)}`];
    case 'intOrString':
    case 'raw':
    case 'json':
    case 'fieldsV1':
      return NONE;
    default:
      return typeof value === 'object' ? expected('any scalar', value) : NONE;
  }
}

function checkItems(items: unknown[], list: ListShape, unique: boolean): Problems {
  const problems: string[] = [];
  const seen = unique && items.length > 1 && list.listType !== 'atomic' ? new Set<string>() : undefined;
  for (let index = 0; index < items.length; index++) {
    const item = items[index];
    let element: string;
    try {
      element = list.listType === 'atomic' ? `i:${index}` : itemElement(item, list);
    } catch (error) {
      if (error instanceof UnidentifiedItem) return [...problems, `: element ${index}: ${error.message}`];
      throw error;
    }
    if (seen?.has(element)) problems.push(`: duplicate entries for key ${printElement(element)}`);
    seen?.add(element);
    for (const problem of check(item, list.items, unique)) problems.push(printElement(element) + problem);
  }
  return problems;
}

function checkFields(fields: JsonObject, parent: StructShape | MapShape, unique: boolean): Problems {
  let problems: string[] | undefined;
  for (const name in fields) {
    const shape = parent.type === 'map' ? parent.values : (parent.byName.get(name)?.shape ?? parent.additional);
    if (!shape) return [...(problems ?? NONE), `.${name}: field not declared in schema`];
    const inner = check(fields[name], shape, unique);
    if (!inner.length) continue;
    problems ??= [];
    for (const problem of inner) problems.push(`.${name}${problem}`);
  }
  return problems ?? NONE;
}

function check(value: unknown, shape: Shape, unique: boolean): Problems {
  if (value === null || value === undefined) return NONE;
  if (shape.type === 'list') return Array.isArray(value) ? checkItems(value, shape, unique) : expected('list', value);
  if (shape.type !== 'struct' && shape.type !== 'map') return checkScalar(value, shape);
  // A struct that decodes itself has no schema, so anything fits it here.
  if (shape.type === 'struct' && unionOf(shape)) return NONE;
  return isObject(value) ? checkFields(value, shape, unique) : expected('map', value);
}

/** Why a configuration does not fit its schema, if it does not. A whole object may repeat an item, unless `unique`. */
export function checkConfiguration(config: object, shape: StructShape, unique = true): string | undefined {
  const problems = check(config, shape, unique);
  return problems.length > 1 ? ['errors:', ...problems].join('\n  ') : problems[0];
}
