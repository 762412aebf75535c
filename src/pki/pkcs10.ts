// PKCS #10 certificate requests.
import { constants, createPublicKey, type KeyObject, verify } from 'node:crypto';
import type { AsnType } from 'asn1js';
import { bytesOf, contentOf, expectTag, idOf, membersOf, readElement, tagOf } from './der-reader.ts';
import { readPem } from './pem.ts';

export interface SigningRequest {
  commonName: string;
  organizations: string[];
  /** These three are DER, as a certificate holds them. */
  subject: Buffer;
  keyInfo: Buffer;
  alternativeNames?: Buffer;
  /** The kinds of alternative name that it asks for: `email`, `DNS`, `URI` or `IP`. */
  nameKinds: string[];
  /** Throws, with Go's message, unless the request is signed by its own key. */
  checkSignature(): void;
}

const ORGANIZATION = '2.5.4.10';
const COMMON_NAME = '2.5.4.3';
const EXTENSION_REQUEST = '1.2.840.113549.1.9.14';
const ALTERNATIVE_NAMES = '2.5.29.17';
const NAME_KINDS = new Map([
  [0x81, 'email'],
  [0x82, 'DNS'],
  [0x86, 'URI'],
  [0x87, 'IP'],
]);
const PSS = '1.2.840.113549.1.1.10';
const DIGESTS: Record<string, string> = {
  '2.16.840.1.101.3.4.2.1': 'sha256',
  '2.16.840.1.101.3.4.2.2': 'sha384',
  '2.16.840.1.101.3.4.2.3': 'sha512',
};
/** The type of key and the digest of each signature algorithm. */
const ALGORITHMS: Record<string, readonly [string, string | null]> = {
  '1.2.840.113549.1.1.4': ['rsa', 'md5'],
  '1.2.840.113549.1.1.5': ['rsa', 'sha1'],
  '1.2.840.113549.1.1.11': ['rsa', 'sha256'],
  '1.2.840.113549.1.1.12': ['rsa', 'sha384'],
  '1.2.840.113549.1.1.13': ['rsa', 'sha512'],
  '1.2.840.10045.4.1': ['ec', 'sha1'],
  '1.2.840.10045.4.3.2': ['ec', 'sha256'],
  '1.2.840.10045.4.3.3': ['ec', 'sha384'],
  '1.2.840.10045.4.3.4': ['ec', 'sha512'],
  '1.3.101.112': ['ed25519', null],
};
const CURVES = ['secp224r1', 'prime256v1', 'secp384r1', 'secp521r1'];
const FAILURES: Record<string, string> = {
  rsa: 'crypto/rsa: verification error',
  ec: 'x509: ECDSA verification failure',
  ed25519: 'x509: Ed25519 verification failure',
};

function algorithmOf([id, parameters]: AsnType[]): { type?: string; digest?: string | null; padding?: number } {
  if (idOf(id) !== PSS) {
    const [type, digest] = ALGORITHMS[idOf(id)] ?? [];
    return { type, digest };
  }
  const [hash] = membersOf(parameters);
  const digest = tagOf(hash) === 0xa0 ? DIGESTS[idOf(membersOf(membersOf(hash, 0xa0)[0])[0])] : undefined;
  return { type: digest && 'rsa', digest, padding: constants.RSA_PKCS1_PSS_PADDING };
}

/** A BMPString is UTF-16, and every other type of string is read as UTF-8. */
const textOf = (value: AsnType): string =>
  tagOf(value) === 0x1e ? contentOf(value).swap16().toString('utf16le') : contentOf(value).toString();

function publicKeyOf(info: AsnType | undefined): KeyObject {
  const key = bytesOf(expectTag(info, 0x30));
  try {
    return createPublicKey({ key, format: 'der', type: 'spki' });
  } catch {
    throw new Error('x509: invalid public key');
  }
}

function alternativeNamesOf(attributes: AsnType | undefined): AsnType | undefined {
  const pairs = tagOf(attributes) === 0xa0 ? membersOf(attributes, 0xa0).map((pair) => membersOf(pair)) : [];
  const values = pairs.find(([id]) => idOf(id) === EXTENSION_REQUEST)?.[1];
  const extensions = values ? membersOf(membersOf(values, 0x31)[0]).map((each) => membersOf(each)) : [];
  const value = extensions.find(([id]) => idOf(id) === ALTERNATIVE_NAMES)?.at(-1);
  return value && readElement(contentOf(value));
}

/** Throws if the first PEM block is not a request. */
export function parsePkcs10(pem: string): SigningRequest {
  const [block] = readPem(pem);
  if (block?.label !== 'CERTIFICATE REQUEST') throw new Error('PEM block type must be CERTIFICATE REQUEST');
  const outer = readElement(block.der);
  const [body, algorithm, signature] = membersOf(outer);
  const [, subject, keyInfo, extras] = membersOf(body);
  const alternativeNames = alternativeNamesOf(extras);
  const { type, digest, padding } = algorithmOf(membersOf(algorithm));
  const signed = contentOf(expectTag(signature, 0x03)).subarray(1);
  if (outer.blockLength < block.der.length) throw new Error('asn1: syntax error: trailing data');
  const key = publicKeyOf(keyInfo);
  if (key.asymmetricKeyType === 'ec' && !CURVES.includes(key.asymmetricKeyDetails?.namedCurve ?? ''))
    throw new Error('x509: unsupported elliptic curve');
  const attributes = membersOf(subject).flatMap((names) => membersOf(names, 0x31).map((pair) => membersOf(pair)));
  const texts = (wanted: string): string[] =>
    attributes.flatMap(([id, value]) => (value && idOf(id) === wanted ? [textOf(value)] : []));
  return {
    commonName: texts(COMMON_NAME).at(-1) ?? '',
    organizations: texts(ORGANIZATION),
    subject: bytesOf(expectTag(subject, 0x30)),
    keyInfo: bytesOf(expectTag(keyInfo, 0x30)),
    alternativeNames: alternativeNames && bytesOf(alternativeNames),
    nameKinds: alternativeNames
      ? membersOf(alternativeNames).flatMap((name) => NAME_KINDS.get(tagOf(name) ?? 0) ?? [])
      : [],
    checkSignature() {
      if (!type) throw new Error('x509: cannot verify signature: algorithm unimplemented');
      if (digest === 'md5') throw new Error('x509: cannot verify signature: insecure algorithm MD5-RSA');
      const { modulusLength: size = Infinity } = key.asymmetricKeyDetails ?? {};
      const verified =
        type === key.asymmetricKeyType && verify(digest, bytesOf(expectTag(body, 0x30)), { key, padding }, signed);
      if (size < 1024)
        throw new Error(
          `crypto/rsa: ${size}-bit keys are insecure (see https://go.dev/pkg/crypto/rsa#hdr-Minimum_key_size)`,
        );
      if (!verified) throw new Error(FAILURES[type]);
    },
  };
}
