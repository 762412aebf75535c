import { createHash } from 'node:crypto';
import { concatInSlices, encodeInSlices } from '../../base/in-slices.ts';
import { isObject, stringify } from '../../base/json.ts';
import { TimeSlice } from '../../base/time-slice.ts';

const HASHED_AT_ONCE = 2 ** 20;
/** The fields that grow with the number of resources, and those that lead to them. */
const GROWING = ['paths', 'definitions', 'components', 'schemas'];

export interface Published {
  body: Buffer;
  hash: string;
}

export async function publish(body: Buffer): Promise<Published> {
  const hash = createHash('sha512');
  const slice = new TimeSlice();
  for (let at = 0; at < body.length; at += HASHED_AT_ONCE) {
    hash.update(body.subarray(at, at + HASHED_AT_ONCE));
    if (slice.isSpent) await slice.renew();
  }
  return { body, hash: hash.digest('hex').toUpperCase() };
}

/** A document's JSON, a path or a schema at a time. */
function* textsOf(object: object): Iterable<string> {
  let separator = '';
  yield '{';
  for (const [key, value] of Object.entries(object)) {
    if (value === undefined) continue;
    yield `${separator}${JSON.stringify(key)}:`;
    if (GROWING.includes(key) && isObject(value)) yield* textsOf(value);
    else yield stringify(value);
    separator = ',';
  }
  yield '}';
}

export const publishJson = async (document: object): Promise<Published> =>
  publish(await concatInSlices(await encodeInSlices(textsOf(document)), Buffer.allocUnsafe));
