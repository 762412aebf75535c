// P-256 keys, since one RSA key takes longer than start-up. They are put into DER here, because OpenSSL's encoders and
// decoders take a millisecond a call, which was a quarter of a further cluster's start.
import { createECDH, createPrivateKey, createPublicKey, type KeyObject } from 'node:crypto';
import { lazy, perObject } from '../base/lazy.ts';
import { bits, element, integer, objectId, octets, pem, sequence } from './der.ts';

const EC_PUBLIC_KEY = '1.2.840.10045.2.1';
const P256 = '1.2.840.10045.3.1.7';
const SIZE = 32;

export interface Signer {
  privateKey(): KeyObject;
  /** The public key, as a SubjectPublicKeyInfo in DER. */
  keyInfo: Buffer;
}

/** `text` is the private key as PEM. */
export function newKey(): Signer & { text: string } {
  const pair = createECDH('prime256v1');
  const point = pair.generateKeys();
  const secret = Buffer.concat([Buffer.alloc(SIZE), pair.getPrivateKey()]).subarray(-SIZE);
  const [d, x, y] = [secret, point.subarray(1, 1 + SIZE), point.subarray(1 + SIZE)].map((part) =>
    part.toString('base64url'),
  );
  const der = sequence(
    integer(Buffer.of(1)),
    octets(secret),
    element(0xa0, objectId(P256)),
    element(0xa1, bits(point)),
  );
  return {
    privateKey: lazy(() => createPrivateKey({ format: 'jwk', key: { kty: 'EC', crv: 'P-256', d, x, y } })),
    keyInfo: sequence(sequence(objectId(EC_PUBLIC_KEY), objectId(P256)), bits(point)),
    text: pem('EC PRIVATE KEY', der),
  };
}

const signers = new WeakMap<object, Signer>();

/** Notes whose key a new one is, so that it need not be read back. */
export const rememberSigner = (holder: object, signer: Signer): unknown => signers.set(holder, signer);

export const signerOf = perObject((holder: { key: string }): Signer => {
  const known = signers.get(holder);
  if (known) return known;
  const key = createPrivateKey(holder.key);
  return { privateKey: () => key, keyInfo: createPublicKey(key).export({ type: 'spki', format: 'der' }) };
});
