// Answers that hold any number of objects. They are encoded an item at a time, to the bytes that `encodeObject` would give.
import type { KubeObject, List } from '../api/object.ts';
import { structShape } from '../api/schema.ts';
import { concatInSlices, encodeInSlices, mapInSlices } from '../base/in-slices.ts';
import { stringify } from '../base/json.ts';
import { borrowBuffer } from '../base/spare-buffer.ts';
import { TimeSlice } from '../base/time-slice.ts';
import { encodeMessage, wrapList } from '../codec/protobuf/encode.ts';
import { formatYaml } from '../codec/yaml.ts';
import { encodeObject, indent, jsonOf, messageOf, shapeOf, type Typed } from './encoding.ts';
import type { Representation } from './negotiation.ts';

const COMMA = 0x2c;
const OPENING_BRACE = 0x7b;
/** Reading the clock costs as much as copying a small item. */
const BYTES_PER_CLOCK_CHECK = 64 * 1024;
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

/** Each item's cached bytes, less their first `skipped`, between `opening` and `closing`. */
async function joinJson(opening: string, items: KubeObject[], closing: string, skipped = 0): Promise<Buffer> {
  const slice = new TimeSlice();
  const encoded: Buffer[] = [];
  let at = Buffer.byteLength(opening);
  let checked = at;
  for (const item of items) {
    const bytes = jsonOf(item);
    encoded.push(bytes);
    at += bytes.length - skipped;
    if (at - checked < BYTES_PER_CLOCK_CHECK) continue;
    checked = at;
    if (slice.isSpent) await slice.renew();
  }
  const end = items.length ? at - 1 : at;
  const body = borrowBuffer(end + Buffer.byteLength(closing));
  // From the last, so that what is skipped of each item is overwritten by the one before it. Its newline becomes a comma.
  for (let bytes = encoded.pop(); bytes; bytes = encoded.pop()) {
    body.set(bytes, at - bytes.length);
    body[at - 1] = COMMA;
    at -= bytes.length - skipped;
    body[at] = OPENING_BRACE;
    if (checked - at < BYTES_PER_CLOCK_CHECK) continue;
    checked = at;
    if (slice.isSpent) await slice.renew();
  }
  body.write(opening);
  body.write(closing, end);
  return body;
}

/** The items of a built-in kind's list go without the `"kind":…,"apiVersion":…,` that they begin with. */
function encodeBuiltInList({ items, ...head }: List<KubeObject>): Promise<Buffer> {
  const skipped = JSON.stringify({ kind: items[0]?.kind, apiVersion: items[0]?.apiVersion }).length - 1;
  return joinJson(`${stringify(head).slice(0, -1)},"items":[`, items, ']}\n', skipped);
}

/** The items of a custom resource's list keep their type, and its metadata always has a `continue`. */
async function encodeCustomList(
  { apiVersion, items, kind, metadata: given }: List<KubeObject>,
  representation: Representation,
): Promise<Buffer> {
  const metadata = { continue: '', ...given };
  if (representation.format !== 'json' || representation.pretty)
    return encodeText({ apiVersion, items, kind, metadata }, 'items', items, representation);
  return joinJson(`{"apiVersion":"${apiVersion}","items":[`, items, `],${stringify({ kind, metadata }).slice(1)}\n`);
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
  if (representation.format === 'json' && !representation.pretty) return encodeBuiltInList(list);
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
