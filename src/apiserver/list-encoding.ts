// Answers that hold any number of objects. They are encoded an item at a time, to the bytes that `encodeObject` would give.
import type { KubeObject, List } from '../api/object.ts';
import { structShape } from '../api/schema.ts';
import { concatInSlices, encodeInSlices, mapInSlices } from '../base/in-slices.ts';
import { stringify } from '../base/json.ts';
import { borrowBuffer } from '../base/spare-buffer.ts';
import { encodeMessage, wrapList } from '../codec/protobuf/encode.ts';
import { formatYaml } from '../codec/yaml.ts';
import { encodeObject, indent, jsonOf, messageOf, shapeOf, type Typed } from './encoding.ts';
import type { Representation } from './negotiation.ts';

const COMMA = 0x2c;
const YAML_BATCH_CHARACTERS = 32 * 1024;

/** How a text format writes a document with a list among its top fields. */
interface Layout {
  document(value: object): string;
  /** What comes just before the list's first item. */
  opening(field: string): string;
  /** Items that are not the last, each with all that leads up to the next. */
  items(values: Iterable<unknown>): Iterable<string>;
}

function* each<T, U>(values: Iterable<T>, convert: (value: T) => U): Iterable<U> {
  for (const value of values) yield convert(value);
}

/** The YAML library sets itself up at every call, which costs as much as a small item. */
function* batchesOf(values: Iterable<unknown>): Iterable<unknown[]> {
  let batch: unknown[] = [];
  let size = 0;
  for (const value of values) {
    batch.push(value);
    size += stringify(value).length;
    if (size < YAML_BATCH_CHARACTERS) continue;
    yield batch;
    batch = [];
    size = 0;
  }
  if (batch.length) yield batch;
}

const COMPACT: Layout = {
  document: (value) => `${stringify(value)}\n`,
  opening: (field) => `"${field}":[`,
  items: (values) => each(values, (value) => `${stringify(value)},`),
};
const PRETTY: Layout = {
  document: (value) => indent(stringify(value)),
  opening: (field) => `\n  "${field}": [\n    `,
  items: (values) => each(values, (value) => `${indent(stringify(value), 2)},\n    `),
};
const YAML: Layout = {
  document: formatYaml,
  opening: (field) => `\n${field}:\n`,
  // An item is written differently if it ends the document, so another follows it.
  items: (values) =>
    each(batchesOf(values), (batch) => formatYaml({ a: [...batch, 0] }).slice('a:\n'.length, -'- 0\n'.length)),
};

function* textsOf<T>(
  document: object,
  field: string,
  items: readonly T[],
  show: (item: T) => unknown,
  layout: Layout,
): Iterable<string> {
  const frame = layout.document({ ...document, [field]: items.slice(-1).map(show) });
  const opening = layout.opening(field);
  const start = frame.indexOf(opening) + opening.length;
  yield frame.slice(0, start);
  yield* layout.items(each(items.slice(0, -1), show));
  yield frame.slice(start);
}

/** `document` with `items` as its `field`, in JSON or YAML. */
export async function encodeText<T>(
  document: object,
  field: string,
  items: readonly T[],
  { format, pretty }: Representation,
  show: (item: T) => unknown = (item) => item,
): Promise<Buffer> {
  const layout = format === 'yaml' ? YAML : pretty ? PRETTY : COMPACT;
  if (!items.length) return Buffer.from(layout.document(document));
  return concatInSlices(await encodeInSlices(textsOf(document, field, items, show, layout)));
}

/** Copies each item's cached bytes, without the `{"kind":…,"apiVersion":…,` that they begin with. */
async function joinJson({ items, ...head }: List<KubeObject>): Promise<Buffer> {
  const [first] = items;
  const skipped = JSON.stringify({ kind: first?.kind, apiVersion: first?.apiVersion }).length;
  const opening = Buffer.from(`${stringify(head).slice(0, -1)},"items":[`);
  const encoded = await mapInSlices(items, jsonOf);
  const body = borrowBuffer(encoded.reduce((size, item) => size + item.length - skipped + 1, opening.length + 3));
  let at = opening.copy(body);
  await mapInSlices(encoded, (item) => {
    // The comma before the first kept field becomes the opening brace, and the final newline the separator.
    const start = at;
    at += item.copy(body, at, skipped - 1);
    body[start] = 0x7b;
    body[at - 1] = COMMA;
  });
  if (first) at--;
  return body.subarray(0, at + body.write(']}\n', at));
}

/** The items of a custom resource's list keep their type, and its metadata always has a `continue`. */
async function encodeCustomList(
  { apiVersion, items, kind, metadata: given }: List<KubeObject>,
  representation: Representation,
): Promise<Buffer> {
  const metadata = { continue: '', ...given };
  if (representation.format !== 'json' || representation.pretty)
    return encodeText({ apiVersion, items, kind, metadata }, 'items', items, representation);
  const opening = Buffer.from(`{"apiVersion":"${apiVersion}","items":[`);
  const closing = Buffer.from(`],${stringify({ kind, metadata }).slice(1)}\n`);
  const encoded = await mapInSlices(items, jsonOf);
  const body = borrowBuffer(encoded.reduce((size, { length }) => size + length, opening.length + closing.length));
  let at = opening.copy(body);
  await mapInSlices(encoded, (item) => {
    at += item.copy(body, at);
    body[at - 1] = COMMA;
  });
  if (items.length) at--;
  return body.subarray(0, at + closing.copy(body, at));
}

const listMetaOf = ({ metadata }: List<KubeObject>): Buffer => encodeMessage(structShape('meta.v1.ListMeta'), metadata);

export async function encodeList(
  list: List<KubeObject>,
  representation: Representation,
  custom: boolean,
): Promise<Buffer> {
  if (custom) return encodeCustomList(list, representation);
  const { apiVersion = '', kind = '', items } = list;
  if (representation.format === 'protobuf')
    return wrapList(apiVersion, kind, listMetaOf(list), await mapInSlices(items, messageOf));
  if (representation.format === 'json' && !representation.pretty) return joinJson(list);
  return encodeText(list, 'items', items, representation, (item) => ({
    ...item,
    kind: undefined,
    apiVersion: undefined,
  }));
}

/** Its items are made for one answer, so their bytes are not kept. */
export async function encodeMetadataList(list: List<KubeObject>, representation: Representation): Promise<Buffer> {
  const { apiVersion = '', kind = '', items } = list;
  if (!items.length) return encodeObject({ ...list, items: null } as Typed, representation);
  if (representation.format !== 'protobuf') return encodeText(list, 'items', items, representation);
  const itemShape = structShape('meta.v1.PartialObjectMetadata');
  const messages = await mapInSlices(items, (item) => encodeMessage(itemShape, item));
  return wrapList(apiVersion, kind, listMetaOf(list), messages, shapeOf(list).byName.get('items')?.number);
}
