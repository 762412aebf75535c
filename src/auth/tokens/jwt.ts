// With jws, since jose refuses RSA keys that upstream takes, and waits for the thread pool, which a frozen disk can fill.
import jws from 'jws';
import { isObject, type JsonObject } from '../../base/json.ts';
import type { Key, KeyRing } from './key-ring.ts';

/** jws takes a KeyObject, though its declarations do not say so. */
const secretOf = ({ key }: Key): string => key as never;

export const sign = ({ signer }: KeyRing, payload: object): string =>
  jws.sign({ header: { alg: signer.alg, kid: signer.kid }, payload, privateKey: secretOf(signer) });

/** What a token says of itself, which is not to be believed until its signature has been checked. */
export function claimsOf(token: string): JsonObject | undefined {
  try {
    const { header, payload } = jws.decode(token, { json: true }) ?? {};
    return isObject(header) && isObject(payload) ? payload : undefined;
  } catch {
    return undefined;
  }
}

function isSignedBy(token: string, key: Key): boolean {
  try {
    return jws.verify(token, key.alg, secretOf(key));
  } catch {
    // An ECDSA signature of the wrong length.
    return false;
  }
}

/** What is wrong with the signature of a token that has claims. The key decides the algorithm, never the token. */
export function signatureProblem({ verifiers }: KeyRing, token: string): string | undefined {
  const { alg, kid } = jws.decode(token)?.header ?? {};
  const candidates = verifiers.filter((key) => !kid || kid === key.kid);
  if (!candidates.length) return 'invalid signature, no keys found';
  const isSigned = candidates.some((key) => key.alg === alg && isSignedBy(token, key));
  return isSigned ? undefined : 'go-jose/go-jose: error in cryptographic primitive';
}
