import { randomUUID } from 'node:crypto';
import type { OutgoingHttpHeaders } from 'node:http';
import { gzip } from 'node:zlib';
import type { Status } from '../api/object.ts';
import { structShape } from '../api/schema.ts';
import { returnerOf } from '../base/spare-buffer.ts';
import { normalize } from '../codec/normalize.ts';
import type { Trail } from './audit/trail.ts';
import { encodeObject, type Typed } from './encoding.ts';
import type { Exchange } from './http/exchange.ts';
import { MEDIA_TYPES, negotiate, type Representation } from './negotiation.ts';
import type { Query } from './query.ts';

const GZIP_FROM_BYTES = 128 * 1024;
// Upstream's limits, in characters: past the first, each warning is cut to the second, and the rest are dropped.
const WARNINGS_TOTAL = 4096;
const WARNING_EACH = 256;

export const normalizeStatus = (status: Status): Status => normalize(structShape('meta.v1.Status'), status);

/** Header values are bytes, so anything beyond ASCII goes as UTF-8. */
const warningHeader = (text: string): string =>
  Buffer.from(`299 - "${text.replace(/["\\]/g, '\\$&')}"`).toString('latin1');

function warningHeaders(warnings: string[]): string[] {
  const sendable = warnings.filter((text) => !/\p{Cc}/u.test(text));
  if (sendable.join('').length <= WARNINGS_TOTAL) return sendable.map(warningHeader);
  let total = 0;
  const withinTotal = (text: string): boolean => {
    total += text.length;
    return total - text.length < WARNINGS_TOTAL;
  };
  return sendable
    .map((text) => text.slice(0, WARNING_EACH))
    .filter(withinTotal)
    .map(warningHeader);
}

/** The answer to one request. */
export class Reply {
  readonly exchange: Exchange;
  readonly query: Query;
  readonly auditId: string;
  /** Set once the user is known, if the request is audited. */
  trail: Trail | undefined;
  /** For whatever answer is sent. */
  extraHeaders: OutgoingHttpHeaders | undefined;
  /** Sent in place of a success. */
  substitute: Status | undefined;
  #warnings: Set<string> | undefined;

  constructor(exchange: Exchange, query: Query) {
    this.exchange = exchange;
    this.query = query;
    this.auditId = String(exchange.headers['audit-id'] || randomUUID());
  }

  readonly warn = (text: string): void => {
    this.#warnings = (this.#warnings ?? new Set<string>()).add(text);
  };

  /** What the client accepts, of the formats and of the other kinds that `allows` permits. */
  negotiate(allows: Parameters<typeof negotiate>[1] = () => false, textOnly = false): Representation | undefined {
    const { accept, 'user-agent': agent = '' } = this.exchange.headers;
    const representation = negotiate(accept, allows, textOnly);
    const asked = this.query.text('pretty');
    const pretty = asked ? /^(1|t|true)$/i.test(asked) : /^(curl|Wget|Mozilla\/5\.0)/.test(agent);
    return representation && pretty ? { ...representation, pretty } : representation;
  }

  headers(contentType: string): OutgoingHttpHeaders {
    const headers: OutgoingHttpHeaders = {
      'audit-id': this.auditId,
      'cache-control': 'no-cache, private',
      'content-type': contentType,
      ...this.extraHeaders,
    };
    if (this.#warnings) Object.assign(headers, { warning: warningHeaders([...this.#warnings]) });
    return headers;
  }

  /** `answer` is what the bytes encode, for the audit log. */
  bytes(code: number, contentType: string, body: Buffer, extra?: OutgoingHttpHeaders, answer?: Typed): void {
    const { exchange, substitute } = this;
    if (substitute && code < 300) {
      this.status(substitute.code ?? 500, substitute);
      return;
    }
    exchange.status ||= code;
    this.trail?.respond('ResponseComplete', code, answer);
    this.trail = undefined;
    const headers = this.headers(contentType);
    if (extra) Object.assign(headers, extra);
    const giveBack = returnerOf(body);
    if (body.length <= GZIP_FROM_BYTES || !/\bgzip\b/.test(String(exchange.headers['accept-encoding']))) {
      exchange.respond(code, headers, body, giveBack);
      return;
    }
    gzip(body, { level: 1, chunkSize: 256 * 1024 }, (error, packed) => {
      if (error) exchange.respond(code, headers, body);
      else exchange.respond(code, { vary: 'Accept-Encoding', ...headers, 'content-encoding': 'gzip' }, packed);
      if (!error) giveBack?.();
    });
  }

  /** For what never changes while its `etag` stays the same. */
  cached(contentType: string, body: Buffer, etag: string, extra: OutgoingHttpHeaders): void {
    const fresh = this.exchange.headers['if-none-match'] === `"${etag}"`;
    this.bytes(fresh ? 304 : 200, contentType, fresh ? Buffer.alloc(0) : body, {
      etag: `"${etag}"`,
      vary: 'Accept',
      ...extra,
    });
  }

  text(code: number, text: string): void {
    this.bytes(code, 'text/plain; charset=utf-8', Buffer.from(text), { 'x-content-type-options': 'nosniff' });
  }

  object(code: number, object: Typed, representation: Representation): void {
    this.bytes(code, MEDIA_TYPES[representation.format], encodeObject(object, representation), undefined, object);
  }

  status(code: number, status: Status): void {
    const representation = this.negotiate() ?? { format: 'json' };
    const retry = status.details?.retryAfterSeconds;
    const answer = normalizeStatus(status);
    this.bytes(
      code,
      MEDIA_TYPES[representation.format],
      encodeObject(answer, representation),
      retry ? { 'retry-after': String(retry) } : undefined,
      answer,
    );
  }
}
