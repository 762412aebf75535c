// All that a store held at one moment, and the file that keeps it: gzipped JSON lines, of which the first is a header.
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { createGunzip, createGzip } from 'node:zlib';
import type { KubeObject } from '../api/object.ts';
import { badRequest } from '../api/status.ts';
import { isObject, stringify } from '../base/json.ts';
import { messageOf } from '../base/log.ts';
import { TimeSlice } from '../base/time-slice.ts';
import { parseStored } from './disk/frames.ts';
import type { Write } from './journal.ts';
import { linesOf } from './lines.ts';
import { revisionOf } from './store.ts';

const FORMAT = 1;
/** There must be room to count on from it. */
const MAX_EPOCH = 2 ** 52;
const CHUNK_BYTES = 256 * 1024;
export const MAX_IMAGE_BYTES = 2 ** 31 - 1;
/** Far more than the JSON of any object that can be stored. A row is parsed before it can be weighed. */
const MAX_ROW_BYTES = 64 * 2 ** 20;
export const IMAGE_START = '{"coracle":"snapshot"';

export interface Image {
  /** On the cluster's clock. */
  time: number;
  /** That of the cluster's Random. */
  epoch?: number;
  /** The release that it was taken of, such as `1.33`. */
  kubernetesVersion?: string;
  contents: readonly Write[];
}

async function* textOf({ time, epoch = 0, kubernetesVersion, contents }: Image): AsyncGenerator<string> {
  const slice = new TimeSlice();
  const header = { coracle: 'snapshot', format: FORMAT, time, epoch, kubernetesVersion, objects: contents.length };
  let text = `${JSON.stringify(header)}\n`;
  for (const { collection, key, expiresAt = 0, object = {} } of contents) {
    text += `${stringify([collection, key, expiresAt, object])}\n`;
    if (text.length < CHUNK_BYTES) continue;
    yield text;
    text = '';
    if (slice.isSpent) await slice.renew();
  }
  yield text;
}

export const encodeImage = (image: Image): Promise<Buffer> =>
  buffer(Readable.from(textOf(image), { objectMode: false }).compose(createGzip({ level: 1 })));

async function* unpacked(file: Buffer): AsyncGenerator<Buffer> {
  let size = 0;
  for await (const chunk of createGunzip({ chunkSize: CHUNK_BYTES }).end(file)) {
    size += chunk.length;
    if (size > MAX_IMAGE_BYTES) throw new Error('it is larger than 2 GiB unpacked');
    yield chunk;
  }
}

function rowIn(line: string): Write {
  const [collection, key, expiresAt, object] = parseStored<[string, string, number, KubeObject]>(line);
  if (
    typeof collection !== 'string' ||
    typeof key !== 'string' ||
    !isObject(object?.metadata) ||
    !Number.isSafeInteger(revisionOf(object) * 2) ||
    !(revisionOf(object) > 0)
  )
    throw new Error('a row is malformed');
  return { collection, key, object, expiresAt: Number(expiresAt) || undefined, size: line.length };
}

export type ImageHeader = Omit<Image, 'contents'>;

function headerIn(line: string): ImageHeader & { objects: unknown } {
  if (!line.startsWith(IMAGE_START)) throw new Error('it is something else');
  const { format, time, epoch = 0, kubernetesVersion, objects } = JSON.parse(line);
  if (format !== FORMAT)
    throw new Error(`it has format version ${format}, and this release of Coracle reads version ${FORMAT}`);
  if (!Number.isInteger(epoch) || epoch < 0 || epoch > MAX_EPOCH || !/^1\.\d+$/.test(kubernetesVersion ?? '1.0'))
    throw new Error('its header is malformed');
  return { time: Number(time) || 0, epoch, kubernetesVersion, objects };
}

/** Sees each row, and throws at one that cannot be used. */
export type RowCheck = (row: Write) => Write;

/** Reads all of it before anything uses it. Throws BadRequest. */
export async function decodeImage(file: Buffer, checkFor: (header: ImageHeader) => Promise<RowCheck>): Promise<Image> {
  const slice = new TimeSlice();
  const contents: Write[] = [];
  let header: ReturnType<typeof headerIn> | undefined;
  let check: RowCheck | undefined;
  try {
    for await (const line of linesOf(unpacked(file), MAX_ROW_BYTES)) {
      if (check) contents.push(check(rowIn(line.toString())));
      else {
        header = headerIn(line.toString());
        check = await checkFor(header);
      }
      if (slice.isSpent) await slice.renew();
    }
    if (!header) throw new Error('it is something else');
    const { objects, ...facts } = header;
    if (objects !== contents.length) throw new Error('it is cut short');
    return { ...facts, contents };
  } catch (error) {
    throw badRequest(`not a usable snapshot: ${messageOf(error)}`);
  }
}
