import { isObject } from '../base/json.ts';
import { canonicalElement, compareElements } from './path-element.ts';

/**
 * A set of paths, held as the FieldsV1 JSON that clients see. A node is itself in the set if it has no keys, or has
 * the key `.`. The empty set is `undefined`. Sets are immutable, and operations return an argument where they can.
 */
export interface FieldSet {
  readonly [element: string]: FieldSet | undefined;
}

export type Child = [element: string, set: FieldSet];
export type FieldPaths = readonly (readonly string[])[];

export const LEAF: FieldSet = Object.freeze({});

/** To begin a loop over a node costs as much as it has keys, and a wide one may be asked about once for each manager. */
const wide = new WeakSet<FieldSet>();
const WIDE_FROM = 100;

export function isLeaf(set: FieldSet): boolean {
  if (set === LEAF) return true;
  if (wide.has(set)) return false;
  for (const _ in set) return false;
  return true;
}

export const isMember = (set: FieldSet | undefined): boolean => set !== undefined && ('.' in set || isLeaf(set));

/** `children` must be in order. */
function orderedNode(member: boolean, children: Child[]): FieldSet | undefined {
  if (children.length === 0) return member ? LEAF : undefined;
  const set: Record<string, FieldSet> = member ? { '.': LEAF } : {};
  for (const child of children) set[child[0]] = child[1];
  if (children.length >= WIDE_FROM) wide.add(set);
  return set;
}

export function node(member: boolean, children: Child[]): FieldSet | undefined {
  if (children.length > 1) children.sort((a, b) => compareElements(a[0], b[0]));
  return orderedNode(member, children);
}

function childrenBefore(set: FieldSet, end: string): Child[] {
  const children: Child[] = [];
  for (const element in set) {
    if (element === end) break;
    if (element !== '.') children.push([element, set[element] as FieldSet]);
  }
  return children;
}

/** Rebuilds a node with each child changed or dropped. */
export function mapChildren(
  set: FieldSet,
  member: boolean,
  change: (child: FieldSet, element: string) => FieldSet | undefined,
): FieldSet | undefined {
  // There are none for as long as the node will do.
  let children: Child[] | undefined = member === isMember(set) ? undefined : [];
  for (const element in set) {
    if (element === '.') continue;
    const child = set[element] as FieldSet;
    const changed = change(child, element);
    if (!children && changed === child) continue;
    children ??= childrenBefore(set, element);
    if (changed) children.push([element, changed]);
  }
  return children ? orderedNode(member, children) : set;
}

export function union(a: FieldSet | undefined, b: FieldSet | undefined): FieldSet | undefined {
  if (!a || !b || a === b) return a ?? b;
  const member = isMember(a) || isMember(b);
  const common = mapChildren(a, member, (child, element) => union(child, b[element]));
  const extra = Object.keys(b).filter((element) => element !== '.' && !a[element]);
  if (extra.length === 0) return common;
  const children = Object.entries(common ?? LEAF).filter(([element]) => element !== '.');
  return node(member, [...children, ...extra.map((element) => [element, b[element]])] as Child[]);
}

/** By halves, since adding the sets one by one would copy the result each time. */
export function unionAll(sets: readonly (FieldSet | undefined)[]): FieldSet | undefined {
  if (sets.length < 2) return sets[0];
  const middle = sets.length >> 1;
  return union(unionAll(sets.slice(0, middle)), unionAll(sets.slice(middle)));
}

export function difference(a: FieldSet | undefined, b: FieldSet | undefined): FieldSet | undefined {
  if (!a || !b) return a;
  if (a === b) return undefined;
  return mapChildren(a, isMember(a) && !isMember(b), (child, element) => difference(child, b[element]));
}

export function intersection(a: FieldSet | undefined, b: FieldSet | undefined): FieldSet | undefined {
  if (!a || !b) return undefined;
  if (a === b) return a;
  return mapChildren(a, isMember(a) && isMember(b), (child, element) => intersection(child, b[element]));
}

export function setOfPaths(paths: FieldPaths): FieldSet | undefined {
  const single = (path: readonly string[]): FieldSet => path.reduceRight((set, name) => ({ [`f:${name}`]: set }), LEAF);
  return paths.map(single).reduce<FieldSet | undefined>(union, undefined);
}

/** Removes the members of `roots` and everything below them. */
export function withoutSubtrees(set: FieldSet | undefined, roots: FieldSet | undefined): FieldSet | undefined {
  if (!set || !roots) return set;
  if (isMember(roots)) return undefined;
  return mapChildren(set, isMember(set), (child, element) => withoutSubtrees(child, roots[element]));
}

/** Every path as its elements. A node's own members come before anything deeper. */
export function pathsOf(set: FieldSet | undefined): string[][] {
  const elements = Object.keys(set ?? LEAF).filter((element) => element !== '.');
  const direct = elements.filter((element) => isMember(set?.[element])).map((element) => [element]);
  return direct.concat(elements.flatMap((element) => pathsOf(set?.[element]).map((path) => [element, ...path])));
}

function readNode(json: unknown): FieldSet {
  if (json === null) return LEAF;
  if (!isObject(json)) throw new Error('expected an object');
  const children = new Map<string, FieldSet>();
  for (const key in json) {
    const element = key === '.' ? undefined : canonicalElement(key);
    if (element) children.set(element, union(children.get(element), readNode(json[key])) ?? LEAF);
  }
  return node('.' in json, [...children]) ?? LEAF;
}

/** A whole set as stored, where `{}` is empty: the root is never a member. */
export function storedSet(fieldsV1: unknown): FieldSet | undefined {
  return isObject(fieldsV1) && !isLeaf(fieldsV1 as FieldSet) ? (fieldsV1 as FieldSet) : undefined;
}

/** Checks and canonicalises FieldsV1 that a client wrote. Throws if it is malformed. */
export function readFieldSet(fieldsV1: unknown): FieldSet | undefined {
  return mapChildren(readNode(fieldsV1 ?? null), false, (child) => child);
}
