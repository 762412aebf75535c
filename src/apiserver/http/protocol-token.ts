// A browser cannot set a WebSocket's headers, so it offers its bearer token as one of its protocols.
import type { IncomingHttpHeaders } from 'node:http';

const PREFIX = 'base64url.bearer.authorization.k8s.io.';

/**
 * Takes such a token out of the headers, so that it is neither echoed nor passed on, and gives it as an Authorization
 * header would. There must be just one, and another protocol for the server to choose; else it is no credential.
 */
export function takeProtocolToken(headers: IncomingHttpHeaders): string | undefined {
  const offer = headers['sec-websocket-protocol'];
  if (!offer?.includes(PREFIX)) return undefined;
  const offered = offer.split(',').map((each) => each.trim());
  const others = offered.filter((each) => !each.startsWith(PREFIX));
  const tokens = offered.filter((each) => each.startsWith(PREFIX)).map((each) => each.slice(PREFIX.length));
  if (others.length) headers['sec-websocket-protocol'] = others.join(', ');
  else delete headers['sec-websocket-protocol'];
  if (headers.upgrade?.toLowerCase() !== 'websocket' || !tokens.length) return undefined;
  const [token = ''] = tokens;
  const isWellFormed = tokens.length === 1 && others.length > 0 && /^[\w-]+$/.test(token);
  const text = isWellFormed ? Buffer.from(token, 'base64url').toString() : '';
  // What cannot be read is refused, and not taken for an anonymous request.
  return `Bearer ${/^\S+$/.test(text) ? text : PREFIX}`;
}
