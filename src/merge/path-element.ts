// The keys of FieldsV1: `f:name`, `k:{"name":"web"}`, `v:"value"` and `i:0`.
import { goJson, quote } from '../api/go-format.ts';
import type { ListShape } from '../api/shape.ts';
import { isObject, type JsonObject, own } from '../base/json.ts';
import { perObject, perText } from '../base/lazy.ts';

const KINDS = '.fkvi';
const PLAIN_TEXT = /^[\w./: -]*$/;

function json(value: unknown): string {
  if (typeof value === 'string' && PLAIN_TEXT.test(value)) return `"${value}"`;
  return Number.isSafeInteger(value) ? String(value) : goJson(value);
}

const keyFields = perObject(({ keys, items }: ListShape) =>
  keys.toSorted().map((name) => ({
    name,
    label: `${json(name)}:`,
    fallback: items.type === 'struct' ? items.byName.get(name)?.facts.default : undefined,
  })),
);

/** An item of a `set` or `map` list that has no identity. */
export class UnidentifiedItem extends Error {}

export function itemElement(item: unknown, list: ListShape): string {
  if (list.listType === 'set') {
    if (typeof item !== 'object') return `v:${json(item)}`;
    if (Array.isArray(item)) throw new UnidentifiedItem('not supported: associative list with lists as elements');
    const what = item ? 'a map type' : 'an explicit null';
    throw new UnidentifiedItem(`associative list without keys has an element that's ${what}`);
  }
  if (!isObject(item)) {
    const what = item === null ? 'a null element' : 'non-map elements';
    throw new UnidentifiedItem(`associative list with keys may not have ${what}`);
  }
  let fields = '';
  for (const { name, label, fallback } of keyFields(list)) {
    const given = own(item, name);
    const value = given === undefined ? fallback : given;
    if (value !== undefined) fields += `${fields && ','}${label}${json(value)}`;
  }
  if (fields) return `k:{${fields}}`;
  throw new UnidentifiedItem(
    `associative list with keys has an element that omits all key fields [${list.keys.map(quote).join(' ')}] (and doesn't have default values for any key fields)`,
  );
}

/** A list's items by element, where an element that is repeated has several. */
export function groupItems(items: readonly unknown[], list: ListShape): Map<string, unknown[]> {
  const groups = new Map<string, unknown[]>();
  for (const item of items) {
    const element = itemElement(item, list);
    const group = groups.get(element);
    if (group) group.push(item);
    else groups.set(element, [item]);
  }
  return groups;
}

export const compareText = (a: string, b: string): number => (a < b ? -1 : a > b ? 1 : 0);

const TYPE_ORDER = ['number', 'string', 'boolean', 'object'];

function compareValues(a: unknown, b: unknown): number {
  if (typeof a !== typeof b) return TYPE_ORDER.indexOf(typeof a) - TYPE_ORDER.indexOf(typeof b);
  if (typeof a === 'string') return compareText(a, b as string);
  if (!isObject(a) || !isObject(b)) return Number(a) - Number(b) || 0;
  const left = Object.keys(a);
  const right = Object.keys(b);
  for (let index = 0; index < left.length && index < right.length; index++) {
    const mine = left[index] as string;
    const order = compareText(mine, right[index] as string) || compareValues(a[mine], b[mine]);
    if (order) return order;
  }
  return left.length - right.length;
}

// Only numbers, escapes and the characters below a quote make the order of JSON texts differ from that of values.
const ORDERS_AS_TEXT = /^[kv]:(?:\{"\w+":)?"[^"\\ !]*"\}?$/;

const valueOfElement = perText((element): unknown => JSON.parse(element.slice(2)));

export function compareElements(a: string, b: string): number {
  if (a[0] !== b[0]) return KINDS.indexOf(a.charAt(0)) - KINDS.indexOf(b.charAt(0));
  if (a[0] === 'f' || a === b || (ORDERS_AS_TEXT.test(a) && ORDERS_AS_TEXT.test(b))) return compareText(a, b);
  return compareValues(valueOfElement(a), valueOfElement(b));
}

/** The one spelling of an element that a client wrote, or nothing if it is of an unknown kind. Throws if malformed. */
export function canonicalElement(element: string): string | undefined {
  if (element.length < 2) throw new Error('key must be 2 characters long:');
  if (element[1] !== ':') throw new Error(`missing colon: ${element}`);
  const kind = element[0];
  const text = element.slice(2);
  if (kind === 'f') return element;
  if (kind === 'v') return `v:${json(JSON.parse(text))}`;
  if (kind === 'i') {
    if (/^[+-]?\d+$/.test(text)) return `i:${Number(text)}`;
    throw new Error(`strconv.Atoi: parsing ${quote(text)}: invalid syntax`);
  }
  if (kind !== 'k') return undefined;
  const key: unknown = JSON.parse(text) ?? {};
  if (!isObject(key)) throw new Error(`expected an object: ${text}`);
  const names = Object.keys(key).sort();
  return `k:{${names.map((name) => `${json(name)}:${json(key[name])}`).join(',')}}`;
}

function printValue(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(printValue).join(',')}]`;
  if (isObject(value))
    return Object.entries(value)
      .map(([name, member]) => `${name}=${printValue(member)}`)
      .join('');
  return typeof value === 'string' ? quote(value) : goJson(value);
}

/** As conflicts and errors spell it: `.name`, `[name="web"]`, `[="value"]` or `[0]`. */
export function printElement(element: string): string {
  const kind = element[0];
  const text = element.slice(2);
  if (kind === 'f') return `.${text}`;
  if (kind !== 'k') return kind === 'v' ? `[=${printValue(JSON.parse(text))}]` : `[${text}]`;
  const fields = Object.entries(JSON.parse(text) as JsonObject);
  return `[${fields.map(([name, value]) => `${name}=${printValue(value)}`).join(',')}]`;
}
