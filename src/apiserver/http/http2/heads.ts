// What HTTP/2's header fields mean, for a request and for its answer.
import type { IncomingHttpHeaders, OutgoingHttpHeaders } from 'node:http';
import { encodeField, type Field, sizeOf } from './hpack.ts';

const PSEUDO = new Set([':method', ':scheme', ':path', ':authority']);
const OF_HTTP1 = new Set(['connection', 'keep-alive', 'proxy-connection', 'transfer-encoding', 'upgrade']);
/** Upstream reads the first of each. Other repeated fields are lists. */
const SINGLE = new Set(['audit-id', 'authorization', 'content-length', 'content-type', 'host', 'user-agent']);
const METHOD = /^[-!#$%&'*+.^`|~\w]+$/;
const PATH = /^(?:\/[^\t]*|\*)$/;
/** V8 keeps an object that has no prototype as a hash table, but not one whose prototype has none. */
const NO_HEADERS = Object.freeze(Object.create(null));

export interface RequestHead {
  method: string;
  url: string;
  headers: IncomingHttpHeaders;
  rawHeaders: string[];
  /** Of its fields, which a few bytes can repeat many times. */
  size: number;
}

/** Undefined if the request is malformed. */
export function requestHeadOf(fields: Field[]): RequestHead | undefined {
  const headers: Record<string, string | undefined> = Object.create(NO_HEADERS);
  const rawHeaders: string[] = [];
  let size = 0;
  for (const field of fields) {
    const { name, value, isValid } = field;
    size += sizeOf(field);
    const earlier = headers[name];
    if (!isValid) return undefined;
    if (name[0] === ':') {
      if (rawHeaders.length || earlier !== undefined || !PSEUDO.has(name)) return undefined;
    } else {
      if (OF_HTTP1.has(name) || (name === 'te' && value !== 'trailers')) return undefined;
      rawHeaders.push(name, value);
    }
    if (earlier === undefined) headers[name] = value;
    else if (!SINGLE.has(name)) headers[name] = `${earlier}${name === 'cookie' ? ';' : ','} ${value}`;
  }
  const { ':method': method = '', ':path': url = '', ':scheme': scheme, 'content-length': length } = headers;
  const isWellFormed =
    scheme && METHOD.test(method) && PATH.test(url) && (length === undefined || /^\d+$/.test(length));
  return isWellFormed ? { method, url, headers, rawHeaders, size } : undefined;
}

export const areTrailers = (fields: Field[]): boolean =>
  fields.every(({ name, isValid }) => isValid && name[0] !== ':');

let date = { second: 0, field: '' };

function dateField(): string {
  const second = Math.floor(Date.now() / 1000);
  if (second !== date.second) date = { second, field: encodeField('date', new Date(second * 1000).toUTCString()) };
  return date.field;
}

/** The header block of an answer. Names must be in lower case. */
export function answerHead(status: number, headers: OutgoingHttpHeaders): string {
  let block = encodeField(':status', `${status}`);
  for (const name in headers) {
    const value = headers[name];
    if (Array.isArray(value)) for (const each of value) block += encodeField(name, each);
    else if (value !== undefined) block += encodeField(name, `${value}`);
  }
  return headers.date ? block : block + dateField();
}
