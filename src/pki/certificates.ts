import { createHash, randomBytes, sign, X509Certificate } from 'node:crypto';
import { bitsOf, parseIp } from '../api/ip.ts';
import { bits, element, integer, objectId, octets, pem, sequence, set, TRUE, time, utf8 } from './der.ts';
import { newKey, rememberSigner, type Signer, signerOf } from './keys.ts';
import type { SigningRequest } from './signing-request.ts';

/** A certificate and its private key, both as PEM. */
export interface KeyPair {
  cert: string;
  key: string;
}

export interface Subject {
  commonName: string;
  organizations?: readonly string[];
}

const AUTHORITY: Subject = { commonName: 'coracle-ca' };
const LIFETIME_MS = 10 * 365 * 86_400_000;
const CLOCK_SKEW_MS = 3_600_000;
const IDS = {
  commonName: '2.5.4.3',
  organization: '2.5.4.10',
  subjectKeyId: '2.5.29.14',
  keyUsage: '2.5.29.15',
  alternativeNames: '2.5.29.17',
  basicConstraints: '2.5.29.19',
  authorityKeyId: '2.5.29.35',
  extendedKeyUsage: '2.5.29.37',
  serverAuth: '1.3.6.1.5.5.7.3.1',
  clientAuth: '1.3.6.1.5.5.7.3.2',
  ecdsaWithSha256: '1.2.840.10045.4.3.2',
};

const KEY_USAGES = new Map([
  ['signing', 0x80],
  ['digital signature', 0x80],
  ['content commitment', 0x40],
  ['key encipherment', 0x20],
  ['data encipherment', 0x10],
  ['key agreement', 0x08],
  ['cert sign', 0x04],
  ['crl sign', 0x02],
]);
const PURPOSES = new Map([
  ['any', '2.5.29.37.0'],
  ['server auth', IDS.serverAuth],
  ['client auth', IDS.clientAuth],
  ['code signing', '1.3.6.1.5.5.7.3.3'],
  ['email protection', '1.3.6.1.5.5.7.3.4'],
  ['s/mime', '1.3.6.1.5.5.7.3.4'],
  ['timestamping', '1.3.6.1.5.5.7.3.8'],
  ['ocsp signing', '1.3.6.1.5.5.7.3.9'],
]);

function distinguishedName({ commonName, organizations = [] }: Subject): Buffer {
  const attribute = (id: string, value: string): Buffer => set(sequence(objectId(id), utf8(value)));
  return sequence(
    ...organizations.map((each) => attribute(IDS.organization, each)),
    attribute(IDS.commonName, commonName),
  );
}

const extension = (id: string, value: Buffer): Buffer => sequence(objectId(id), octets(value));
const critical = (id: string, value: Buffer): Buffer => sequence(objectId(id), TRUE, octets(value));
const keyId = (info: Buffer): Buffer => createHash('sha256').update(info).digest().subarray(0, 20);

interface Content {
  /** DER, like `keyInfo`. */
  subject: Buffer;
  keyInfo: Buffer;
  extensions: Buffer[];
  from: number;
  until: number;
}

function certify({ subject, keyInfo, extensions, from, until }: Content, signer: Signer): string {
  const algorithm = sequence(objectId(IDS.ecdsaWithSha256));
  const identifiers = [
    extension(IDS.subjectKeyId, octets(keyId(keyInfo))),
    extension(IDS.authorityKeyId, sequence(element(0x80, keyId(signer.keyInfo)))),
  ];
  const body = sequence(
    element(0xa0, integer(Buffer.of(2))),
    integer(Buffer.concat([Buffer.of(1), randomBytes(15)])),
    algorithm,
    distinguishedName(AUTHORITY),
    sequence(time(new Date(from)), time(new Date(until))),
    subject,
    keyInfo,
    element(0xa3, sequence(...extensions, ...identifiers)),
  );
  return pem('CERTIFICATE', sequence(body, algorithm, bits(sign('sha256', body, signer.privateKey()))));
}

/** Without an authority, the certificate signs itself. */
function issue(subject: Subject, extensions: Buffer[], authority?: KeyPair): KeyPair {
  const key = newKey();
  const validity = { from: Date.now() - CLOCK_SKEW_MS, until: Date.now() + LIFETIME_MS };
  const content = { subject: distinguishedName(subject), keyInfo: key.keyInfo, extensions, ...validity };
  const pair = { cert: certify(content, authority ? signerOf(authority) : key), key: key.text };
  rememberSigner(pair, key);
  return pair;
}

export function createAuthority(): KeyPair {
  const signsCertificates = critical(IDS.keyUsage, bits(Buffer.of(0x84), 2));
  return issue(AUTHORITY, [signsCertificates, critical(IDS.basicConstraints, sequence(TRUE))]);
}

const leaf = (purpose: string): Buffer[] => [
  critical(IDS.keyUsage, bits(Buffer.of(0x80), 7)),
  critical(IDS.basicConstraints, sequence()),
  extension(IDS.extendedKeyUsage, sequence(objectId(purpose))),
];

export function issueClientCertificate(authority: KeyPair, subject: Subject): KeyPair {
  return issue(subject, leaf(IDS.clientAuth), authority);
}

/** `hosts` are DNS names or IP addresses. */
export function issueServingCertificate(authority: KeyPair, commonName: string, hosts: readonly string[]): KeyPair {
  const names = hosts.map((host) => {
    const ip = parseIp(host);
    return ip
      ? element(0x87, Buffer.from(ip.value.toString(16).padStart(bitsOf(ip) / 4, '0'), 'hex'))
      : element(0x82, Buffer.from(host));
  });
  return issue(
    { commonName },
    [...leaf(IDS.serverAuth), ...(names.length ? [extension(IDS.alternativeNames, sequence(...names))] : [])],
    authority,
  );
}

/** Signs a request for someone else's key. `usages` are spelled as in a CertificateSigningRequest. */
export function signRequest(
  authority: KeyPair,
  { subject, keyInfo, alternativeNames }: SigningRequest,
  usages: readonly string[],
  validity: { from: number; until: number },
): string {
  const purposes = [...PURPOSES].flatMap(([usage, id]) => (usages.includes(usage) ? [objectId(id)] : []));
  const flags = [...KEY_USAGES].reduce((all, [usage, flag]) => (usages.includes(usage) ? all | flag : all), 0);
  const unusedBits = 31 - Math.clz32(flags & -flags);
  const extensions = [
    ...(flags ? [critical(IDS.keyUsage, bits(Buffer.of(flags), unusedBits))] : []),
    ...(purposes.length > 0 ? [extension(IDS.extendedKeyUsage, sequence(...purposes))] : []),
    critical(IDS.basicConstraints, sequence()),
    ...(alternativeNames ? [extension(IDS.alternativeNames, alternativeNames)] : []),
  ];
  return certify({ subject, keyInfo, extensions, ...validity }, signerOf(authority));
}

/** A new key, and a request for its certificate, both as PEM. */
export function createSigningRequest(subject: Subject): { request: string; key: string } {
  const key = newKey();
  const body = sequence(integer(Buffer.of(0)), distinguishedName(subject), key.keyInfo, element(0xa0));
  const request = pem(
    'CERTIFICATE REQUEST',
    sequence(body, sequence(objectId(IDS.ecdsaWithSha256)), bits(sign('sha256', body, key.privateKey()))),
  );
  return { request, key: key.text };
}

/** What kubeadm pins an authority by: the hash of its public key. */
export const pinOf = (cert: string): string =>
  `sha256:${createHash('sha256')
    .update(new X509Certificate(cert).publicKey.export({ type: 'spki', format: 'der' }))
    .digest('hex')}`;
