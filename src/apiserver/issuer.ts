import type { Tokens } from '../registry/authenticator.ts';
import type { Reply } from './reply.ts';

const CONFIGURATION = '/.well-known/openid-configuration';
const KEYS = '/openid/v1/jwks';

/** Where others learn how to verify ServiceAccount tokens. OpenID has no place for an issuer that is not an HTTPS URL. */
export const issuerPaths = ({ issuer }: Tokens): string[] => (/^https:\/\/[^?#]+$/.test(issuer) ? [CONFIGURATION, KEYS] : []);

export function serveIssuer(tokens: Tokens, reply: Reply, path: string): void {
  const keys = tokens.publicKeys();
  const send = (type: string, document: object): void =>
    reply.bytes(200, type, Buffer.from(JSON.stringify(document)), { 'cache-control': 'public, max-age=3600' });
  if (path === KEYS) return send('application/jwk-set+json', { keys });
  const { headers } = reply.exchange;
  send('application/json', {
    issuer: tokens.issuer,
    jwks_uri: `https://${headers[':authority'] ?? headers.host}${KEYS}`,
    response_types_supported: ['id_token'],
    subject_types_supported: ['public'],
    id_token_signing_alg_values_supported: [...new Set(keys.map(({ alg }) => alg))].sort(),
  });
}
