// Passes on what was answered behind a proxy.
import type { IncomingHttpHeaders } from 'node:http';
import { pipeline } from 'node:stream/promises';
import { promisify } from 'node:util';
import zlib from 'node:zlib';
import type { Page } from '../../api/node-api.ts';
import { StatusError } from '../../api/status.ts';
import { messageOf } from '../../base/log.ts';
import { TimeSlice } from '../../base/time-slice.ts';
import { endToEnd } from '../http/forwarding.ts';
import type { Reply } from '../reply.ts';
import { type Route, rewriteLink } from './proxy-links.ts';

/** A page is held whole while its links are rewritten. */
const MAX_PAGE_BYTES = 32 * 2 ** 20;

/** Who may call the API server from a browser is not for a pod to say. */
const CROSS_ORIGIN = /^access-control-allow-(credentials|headers|methods|origin)$/;

type Convert = (bytes: Buffer, options: zlib.ZlibOptions) => Promise<Buffer>;
const unchanged: Convert = async (bytes) => bytes;

/** By Content-Encoding. To upstream `deflate` is the bare format, and to the standard it has zlib's header. */
function codingOf(name: string, bytes: Buffer): [decode: Convert, encode: Convert] {
  if (name === 'gzip') return [promisify(zlib.gunzip), promisify(zlib.gzip)];
  if (name !== 'deflate') return [unchanged, unchanged];
  const hasHeader = bytes.length > 1 && (bytes.readUInt8() & 0x0f) === 8 && bytes.readUInt16BE() % 31 === 0;
  return hasHeader
    ? [promisify(zlib.inflate), promisify(zlib.deflate)]
    : [promisify(zlib.inflateRaw), promisify(zlib.deflateRaw)];
}

const isReadablePage = (headers: IncomingHttpHeaders): boolean =>
  headers['content-type']?.split(';')[0]?.trim() === 'text/html' &&
  ['', 'gzip', 'deflate'].includes(headers['content-encoding'] ?? '');

async function rewritten({ headers, body }: Page, route: Route): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of body) {
    size += chunk.length;
    if (size > MAX_PAGE_BYTES) throw new Error(`it is larger than ${MAX_PAGE_BYTES / 2 ** 20} MiB`);
    chunks.push(chunk);
  }
  const bytes = Buffer.concat(chunks);
  if (size === 0) return bytes;
  const [decode, encode] = codingOf(headers['content-encoding'] ?? '', bytes);
  // As Latin-1, in which the bytes of any character set come back as they were.
  const page = (await decode(bytes, { maxOutputLength: MAX_PAGE_BYTES })).toString('latin1');
  const { rewritePage } = await import('./proxy-page.ts');
  const slice = new TimeSlice();
  let result = '';
  for (const piece of rewritePage(page, route)) {
    result += piece;
    if (result.length > 2 * MAX_PAGE_BYTES) throw new Error('its links would make it too large');
    if (slice.isSpent) await slice.renew();
  }
  return encode(Buffer.from(result, 'latin1'), {});
}

export async function passBack({ exchange, auditId }: Reply, page: Page, route: Route): Promise<void> {
  const { location } = page.headers;
  const isRewritten = !location && isReadablePage(page.headers);
  const headers = {
    ...endToEnd(page.headers, (name) => CROSS_ORIGIN.test(name) || (isRewritten && name === 'content-length')),
    ...(location && { location: rewriteLink(location, route) }),
    'audit-id': auditId,
  };
  const failed = (error: unknown): never => {
    throw new StatusError(503, 'ServiceUnavailable', `cannot rewrite the links of this page: ${messageOf(error)}`);
  };
  const body = isRewritten ? [await rewritten(page, route).catch(failed)] : page.body;
  const channel = await exchange.open(headers, undefined, page.code);
  if (channel) await pipeline(body, channel.output).catch(() => {});
}
