import type { Tokens } from '../registry/authenticator.ts';
import type { Exchange } from './http/exchange.ts';
import type { Reply } from './reply.ts';

const CONFIGURATION = '/.well-known/openid-configuration';
const KEYS = '/openid/v1/jwks';

/** Where others learn how to verify ServiceAccount tokens. OpenID has no place for an issuer that is not an HTTPS URL. */
export const issuerPaths = ({ issuer }: Tokens): string[] =>
  /^https:\/\/[^?#]+$/.test(issuer) ? [CONFIGURATION, KEYS] : [];

function configuration(tokens: Tokens, { headers }: Exchange): object {
  return {
    issuer: tokens.issuer,
    jwks_uri: `https://${headers[':authority'] ?? headers.host}${KEYS}`,
    response_types_supported: ['id_token'],
    subject_types_supported: ['public'],
    id_token_signing_alg_values_supported: [...new Set(tokens.publicKeys().map(({ alg }) => alg))].sort(),
  };
}

export function serveIssuer(tokens: Tokens, reply: Reply, path: string): void {
  const [type, document] =
    path === KEYS
      ? ['application/jwk-set+json', { keys: tokens.publicKeys() }]
      : ['application/json', configuration(tokens, reply.exchange)];
  reply.bytes(200, type, Buffer.from(JSON.stringify(document)), { 'cache-control': 'public, max-age=3600' });
}
