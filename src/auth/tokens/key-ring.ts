import { createHash, createPrivateKey, createPublicKey, type JsonWebKey, type KeyObject } from 'node:crypto';
import type { Algorithm } from 'jws';

const CURVE_ALGORITHMS: Record<string, Algorithm> = { prime256v1: 'ES256', secp384r1: 'ES384', secp521r1: 'ES512' };
const PEM_BLOCK = /-----BEGIN (?:CERTIFICATE|[A-Z ]*KEY)-----[^-]*-----END [A-Z ]+-----/g;

export interface Key {
  key: KeyObject;
  alg: Algorithm;
  kid: string;
}

function describe(key: KeyObject): Key {
  const alg = key.asymmetricKeyType === 'rsa' ? 'RS256' : CURVE_ALGORITHMS[key.asymmetricKeyDetails?.namedCurve ?? ''];
  if (!alg) throw new Error('a ServiceAccount key must be RSA, or ECDSA on P-256, P-384 or P-521');
  return {
    key,
    alg,
    kid: createHash('sha256')
      .update(key.export({ type: 'spki', format: 'der' }))
      .digest('base64url'),
  };
}

function keysIn(pem: string): Key[] {
  const blocks = pem.match(PEM_BLOCK);
  if (!blocks) throw new Error('a ServiceAccount key file holds no PEM key or certificate');
  return blocks.map((block) => describe(createPublicKey(block)));
}

export interface KeyRing {
  signer: Key;
  /** The signer's public key is the first. */
  verifiers: Key[];
}

export function keyRing(signingKey: string, otherKeys: readonly string[]): KeyRing {
  const key = createPrivateKey(signingKey);
  const own = describe(createPublicKey(key));
  const byId = new Map([own, ...otherKeys.flatMap(keysIn)].map((each) => [each.kid, each]));
  return { signer: { ...own, key }, verifiers: [...byId.values()] };
}

export const publicKeysOf = ({ verifiers }: KeyRing): JsonWebKey[] =>
  verifiers.map(({ key, alg, kid }) => ({ use: 'sig', kid, alg, ...key.export({ format: 'jwk' }) }));
