import { byteLength, goJson } from '../api/go-format.ts';
import { tooLarge } from '../api/status.ts';
import { exert, within } from '../base/effort.ts';
import { clone, deepEqual, isObject, type JsonObject, own, setOwn } from '../base/json.ts';
import { rejectedPatch, undecodablePatch } from './patch-errors.ts';

const MAX_OPERATIONS = 10_000;
/** Each insertion and removal moves all the later items of its list. */
const MAX_SHIFTED_ITEMS = 100_000_000;
const MAX_COPIED_BYTES = 3 * 1024 * 1024;

type Container = JsonObject | unknown[];

/** A place in the document, whose container is ours to modify. */
interface Slot {
  container: Container;
  key: string;
}

const isContainer = (value: unknown): value is Container => typeof value === 'object' && value !== null;

function reject(): never {
  throw rejectedPatch();
}

/** A position among `count`. A negative one counts from the end. */
function position(key: string, count: number): number {
  const index = /^[+-]?\d+$/.test(key) ? Number(key) : reject();
  if (index >= count || index < -count) reject();
  return index < 0 ? index + count : index;
}

/** A missing key reads as null, so upstream lets it be replaced, copied and tested. */
function read({ container, key }: Slot): unknown {
  return (Array.isArray(container) ? container[position(key, container.length)] : own(container, key)) ?? null;
}

function write({ container, key }: Slot, value: unknown): void {
  if (Array.isArray(container)) container[position(key, container.length)] = value;
  else setOwn(container, key, value);
}

function shiftAt(list: unknown[], index: number): number {
  exert(list.length - index);
  return index;
}

function insert({ container, key }: Slot, value: unknown): void {
  if (!Array.isArray(container)) setOwn(container, key, value);
  else if (key === '-') container.push(value);
  else container.splice(shiftAt(container, position(key, container.length + 1)), 0, value);
}

function remove({ container, key }: Slot): void {
  if (Array.isArray(container)) container.splice(shiftAt(container, position(key, container.length)), 1);
  else if (own(container, key) === undefined) reject();
  else delete container[key];
}

/** Upstream's handler crashes on comparing one, so the patch is not applied. */
const hasNullItem = (value: unknown): boolean =>
  typeof value === 'object' &&
  value !== null &&
  ((Array.isArray(value) && value.includes(null)) || Object.values(value).some(hasNullItem));

/** A document that copies each container the first time a pointer passes through it. */
class Draft {
  root: unknown;
  private readonly copies = new Set<unknown>();
  private copiedBytes = 0;

  constructor(root: unknown) {
    this.root = root;
  }

  perform({ op, path, from, value = null }: JsonObject): void {
    if (op === 'add') insert(this.find(path), value);
    else if (op === 'remove') remove(this.find(path));
    else if (op === 'replace' && path === '') this.root = isContainer(value) ? value : this.root;
    else if (op === 'replace') write(this.find(path), value);
    else if (op === 'move') this.move(from, path);
    else if (op === 'copy') this.copy(from, path);
    else if (op !== 'test' || hasNullItem(value) || !deepEqual(path === '' ? this.root : read(this.find(path)), value))
      reject();
  }

  private move(from: unknown, path: unknown): void {
    const source = this.find(from);
    const value = read(source);
    remove(source);
    insert(this.find(path), value);
  }

  private copy(from: unknown, path: unknown): void {
    const value = read(this.find(from));
    this.copiedBytes += value === null ? 0 : byteLength(goJson(value));
    if (this.copiedBytes > MAX_COPIED_BYTES) reject();
    const copy = clone(value);
    insert(this.find(path), copy);
  }

  private find(pointer: unknown): Slot {
    // Whatever precedes the first slash is ignored.
    const steps = typeof pointer === 'string' ? pointer.split('/').slice(1) : [];
    const keys = steps.map((step) => step.replace(/~[01]/g, (code) => (code === '~1' ? '/' : '~')));
    const last = keys.pop() ?? reject();
    let container = this.writable(this.root);
    this.root = container;
    for (const key of keys) {
      const child = this.writable(read({ container, key }));
      write({ container, key }, child);
      container = child;
    }
    return { container, key: last };
  }

  private writable(value: unknown): Container {
    if (!isContainer(value)) reject();
    if (this.copies.has(value)) return value;
    const copy = Array.isArray(value) ? [...value] : { ...value };
    this.copies.add(copy);
    return copy;
  }
}

function readOperation(operation: unknown): JsonObject {
  if (operation === null) return {};
  if (!isObject(operation)) throw undecodablePatch(operation, 'value of type handlers.jsonPatchOp');
  for (const key in operation) {
    if ((key === 'op' || key === 'path' || key === 'from') && typeof (operation[key] ?? '') !== 'string')
      throw undecodablePatch(operation[key], `struct field jsonPatchOp.${key} of type string`);
  }
  return operation;
}

/** RFC 6902, as leniently as upstream reads it. */
export function applyJsonPatch(object: unknown, patch: unknown): unknown {
  if (patch === null) return object;
  if (!Array.isArray(patch)) throw undecodablePatch(patch, 'value of type []handlers.jsonPatchOp');
  const operations = patch.map(readOperation);
  if (operations.length > MAX_OPERATIONS)
    throw tooLarge(`The allowed maximum operations in a JSON patch is ${MAX_OPERATIONS}, got ${operations.length}`);
  const draft = new Draft(object);
  const { result } = within(MAX_SHIFTED_ITEMS, () => {
    for (const operation of operations) draft.perform(operation);
  });
  if (!result) throw tooLarge('the JSON patch shifts the items of long lists too many times: replace the lists whole');
  return draft.root;
}
