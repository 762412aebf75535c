// All that a store held at one moment, and the file that keeps it: gzipped JSON lines, of which the first is a header.
import { promisify } from 'node:util';
import { gunzip, gzip } from 'node:zlib';
import type { KubeObject } from '../api/object.ts';
import { badRequest } from '../api/status.ts';
import { isObject, jsonText } from '../base/json.ts';
import { messageOf } from '../base/log.ts';
import { parseStored } from './disk/frames.ts';
import type { Write } from './journal.ts';
import { revisionOf } from './store.ts';

const FORMAT = 1;
export const MOST_IMAGE_BYTES = 2 ** 30;
export const IMAGE_START = '{"coracle":"snapshot"';

export interface Image {
  /** On the cluster's clock. */
  time: number;
  contents: readonly Write[];
}

export function encodeImage({ time, contents }: Image): Promise<Buffer> {
  const rows = contents.map(
    ({ collection, key, expiresAt = 0, object = {} }) =>
      `[${JSON.stringify([collection, key, expiresAt]).slice(1, -1)},${jsonText(object)}]\n`,
  );
  const header = `${IMAGE_START},"format":${FORMAT},"time":${time},"objects":${rows.length}}\n`;
  return promisify(gzip)(Buffer.concat([header, ...rows].map((line) => Buffer.from(line))), { level: 1 });
}

function* linesOf(bytes: Buffer): Generator<string> {
  for (let start = 0, end = bytes.indexOf(10); end >= 0; start = end + 1, end = bytes.indexOf(10, start))
    yield bytes.toString('utf8', start, end);
}

function rowIn(line: string): Write {
  const [collection, key, expiresAt, object] = parseStored<[string, string, number, KubeObject]>(line);
  if (
    typeof collection !== 'string' ||
    typeof key !== 'string' ||
    !isObject(object?.metadata) ||
    !(revisionOf(object) > 0)
  )
    throw new Error('a row is malformed');
  return { collection, key, object, expiresAt: Number(expiresAt) || undefined };
}

/** Reads all of it before anything uses it. Throws BadRequest. */
export async function decodeImage(file: Buffer): Promise<Image> {
  try {
    const [first = '', ...rows] = linesOf(await promisify(gunzip)(file, { maxOutputLength: MOST_IMAGE_BYTES }));
    if (!first.startsWith(IMAGE_START)) throw new Error('it is something else');
    const { format, time, objects } = JSON.parse(first);
    if (format !== FORMAT)
      throw new Error(`it has format version ${format}, and this release of Coracle reads version ${FORMAT}`);
    if (objects !== rows.length) throw new Error('it is cut short');
    return { time: Number(time) || 0, contents: rows.map(rowIn) };
  } catch (error) {
    throw badRequest(`not a usable snapshot: ${messageOf(error)}`);
  }
}
