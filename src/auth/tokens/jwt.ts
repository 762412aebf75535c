import {
  createHash,
  createPrivateKey,
  createPublicKey,
  type JsonWebKey,
  type KeyObject,
  sign,
  verify,
} from 'node:crypto';
import { isObject, type JsonObject } from '../../base/json.ts';

const CURVE_ALGORITHMS: Record<string, string> = { prime256v1: 'ES256', secp384r1: 'ES384', secp521r1: 'ES512' };
const PEM_BLOCK = /-----BEGIN (?:CERTIFICATE|[A-Z ]*KEY)-----[^-]*-----END [A-Z ]+-----/g;

interface Key {
  key: KeyObject;
  alg: string;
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

const hashOf = (alg: string): string => `sha${alg.slice(2)}`;
const encode = (value: object): string => Buffer.from(JSON.stringify(value)).toString('base64url');

function decode(part = ''): JsonObject | undefined {
  try {
    const value: unknown = JSON.parse(Buffer.from(part, 'base64url').toString());
    return isObject(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

/** What a token says of itself, which is not to be believed until its signature has been checked. */
export function claimsOf(token: string): JsonObject | undefined {
  const parts = token.split('.', 4);
  return parts.length === 3 && /^[\w.-]+$/.test(token) ? decode(parts[1]) : undefined;
}

/** One key that signs JSON Web Tokens, and the keys that verify them. */
export class KeyRing {
  readonly #private: KeyObject;
  readonly #signer: Key;
  readonly #keys: Key[];

  constructor(signingKey: string, otherKeys: readonly string[]) {
    this.#private = createPrivateKey(signingKey);
    this.#signer = describe(createPublicKey(this.#private));
    this.#keys = [...new Map([this.#signer, ...otherKeys.flatMap(keysIn)].map((each) => [each.kid, each])).values()];
  }

  publicKeys(): JsonWebKey[] {
    return this.#keys.map(({ key, alg, kid }) => ({ use: 'sig', kid, alg, ...key.export({ format: 'jwk' }) }));
  }

  sign(claims: object): string {
    const { alg, kid } = this.#signer;
    const signed = `${encode({ alg, kid })}.${encode(claims)}`;
    const signature = sign(hashOf(alg), Buffer.from(signed), { key: this.#private, dsaEncoding: 'ieee-p1363' });
    return `${signed}.${signature.toString('base64url')}`;
  }

  /** What is wrong with a token's signature, if anything. The key decides the algorithm, never the token. */
  problemWith(token: string): string | undefined {
    const [head, claims, signature = ''] = token.split('.');
    const header = decode(head);
    if (!header) return 'invalid bearer token';
    const candidates = this.#keys.filter(({ kid }) => !header.kid || header.kid === kid);
    if (!candidates.length) return 'invalid signature, no keys found';
    const signed = Buffer.from(`${head}.${claims}`);
    const proof = Buffer.from(signature, 'base64url');
    const signs = ({ key, alg }: Key): boolean =>
      alg === header.alg && verify(hashOf(alg), signed, { key, dsaEncoding: 'ieee-p1363' }, proof);
    return candidates.some(signs) ? undefined : 'go-jose/go-jose: error in cryptographic primitive';
  }
}
