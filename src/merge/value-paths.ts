// The set of the paths in a value. Objects that are written together are mostly alike, as the pods of one template are, so
// the last set of each form is given again where it fits. That saves building it, and those objects share its memory.
import type { ListShape, Shape } from '../api/shape.ts';
import { isObject, type JsonObject } from '../base/json.ts';
import { perObject } from '../base/lazy.ts';
import { perKeys } from '../base/per-keys.ts';
import { type Child, type FieldSet, LEAF, node } from './field-set.ts';
import { groupItems, itemElement } from './path-element.ts';
import {
  fieldShape,
  fieldsOf,
  hasGranularFields,
  hasGranularItems,
  hasNoFields,
  isDeclared,
  itemsOf,
} from './structure.ts';

/** A set of more parts than this is not worth keeping alive. */
const MAX_REMEMBERED_PARTS = 300;

type Paths = FieldSet | undefined;

/** One form of a struct, a map or a list, with the set that it last had. */
interface Form {
  elements: string[];
  last: { member: boolean; children: Paths[]; set: Paths } | undefined;
}

const formOfFields = perObject((shape: Shape) =>
  perKeys((keys) => ({
    elements: keys.map((name) => `f:${name}`),
    last: undefined as Form['last'],
    fields: keys.map((name) => ({ shape: fieldShape(shape, name), isDeclared: isDeclared(shape, name) })),
  })),
);
const formOfItems = perObject((_: ListShape): Form => ({ elements: [], last: undefined }));

/** Counts the parts that have been visited, so that a set's size is known without another walk. */
let visited = 0;

function isSame<T>(a: readonly T[], b: readonly T[]): boolean {
  if (a.length !== b.length) return false;
  for (let index = 0; index < a.length; index++) if (a[index] !== b[index]) return false;
  return true;
}

function setOfForm(form: Form, elements: string[], children: Paths[], member: boolean, parts: number): Paths {
  const { last } = form;
  if (last?.member === member && elements === form.elements && isSame(last.children, children)) return last.set;
  const present: Child[] = [];
  for (const [index, child] of children.entries()) if (child) present.push([elements[index] as string, child]);
  const set = node(member, present);
  if (parts > MAX_REMEMBERED_PARTS) return set;
  form.elements = elements;
  form.last = { member, children, set };
  return set;
}

function pathsOfItems(items: readonly unknown[], list: ListShape, member: boolean, all: boolean): Paths {
  const start = visited;
  let elements = items.map((item) => itemElement(item, list));
  const form = formOfItems(list);
  if (isSame(elements, form.elements)) elements = form.elements;
  let children: Paths[];
  if (elements === form.elements || elements.length < 2 || new Set(elements).size === elements.length) {
    children = items.map((item) => pathsOf(item, list.items, true, all));
  } else {
    // Items that share one key are owned together, as a single value.
    const groups = groupItems(items, list);
    elements = [...groups.keys()];
    children = [...groups.values()].map((group) =>
      group.length > 1 ? LEAF : pathsOf(group[0], list.items, true, all),
    );
  }
  visited += items.length;
  return setOfForm(form, elements, children, member, visited - start);
}

function pathsOfFields(value: JsonObject, shape: Shape, member: boolean, all: boolean): Paths {
  const start = visited;
  const form = formOfFields(shape)(value);
  const children: Paths[] = [];
  let index = 0;
  for (const name in value) {
    const inner = value[name];
    const field = form.fields[index++] as (typeof form.fields)[number];
    if (typeof inner !== 'object' || inner === null) children.push(inner === undefined ? undefined : LEAF);
    else if (all || !field.isDeclared) children.push(pathsOf(inner, field.shape, true, all));
    else children.push(isObject(inner) && hasNoFields(inner) ? LEAF : pathsOf(inner, field.shape, false, all));
  }
  visited += index;
  return setOfForm(form, form.elements, children, member, visited - start);
}

/** `member` says whether the value's own path counts, and `all` whether those of the declared fields within it do. */
function pathsOf(value: unknown, shape: Shape, member: boolean, all: boolean): Paths {
  if (hasGranularItems(shape)) return pathsOfItems(itemsOf(value), shape, member, all);
  return hasGranularFields(shape, value) ? pathsOfFields(fieldsOf(value), shape, member, all) : LEAF;
}

/** Every path in a value that was not there before, its own included unless `member` is false. Most of a create is this. */
export const addedPaths = (value: unknown, shape: Shape, member = true): Paths =>
  typeof value === 'object' ? pathsOf(value, shape, member, true) : LEAF;

/** The paths that applying a value claims. A declared field that has parts is claimed only through them. */
export const setOfValue = (value: unknown, shape: Shape): Paths => pathsOf(value, shape, false, false);
