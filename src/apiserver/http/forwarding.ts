// The headers of a request or an answer that is passed on.
import type { IncomingHttpHeaders, IncomingMessage, OutgoingHttpHeaders } from 'node:http';
import type { Exchange } from './exchange.ts';

const HOP_BY_HOP = /^(:|(connection|keep-alive|proxy-.*|te|trailer|transfer-encoding|upgrade|http2-settings)$)/;
/** Those of a request that are for this server alone, or that the next request has anew. */
export const NOT_FORWARDED = /^(impersonate-|(authorization|host|expect|content-length)$)/;

export function endToEnd(headers: IncomingHttpHeaders, drops = (_name: string): boolean => false): OutgoingHttpHeaders {
  const named = headers.connection
    ?.toLowerCase()
    .split(',')
    .map((name) => name.trim());
  return Object.fromEntries(
    Object.entries(headers).filter(([name]) => !HOP_BY_HOP.test(name) && !named?.includes(name) && !drops(name)),
  );
}

/** Undefined if there is no body. It is always spelled out, or a backend could take a body for the next request. */
export function framingOf({ headers, hasBody }: Exchange): OutgoingHttpHeaders | undefined {
  const length = headers['content-length'];
  if (length) return Number(length) ? { 'content-length': length } : undefined;
  return hasBody ? { 'transfer-encoding': 'chunked' } : undefined;
}

/** A backend's 101, as it was sent. */
export function switchingProtocols({ rawHeaders }: IncomingMessage): Buffer {
  const lines = rawHeaders.map((text, index) => (index % 2 ? `${text}\r\n` : `${text}: `));
  return Buffer.from(`HTTP/1.1 101 Switching Protocols\r\n${lines.join('')}\r\n`, 'latin1');
}
