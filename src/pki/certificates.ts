import {
  createHash,
  createPrivateKey,
  createPublicKey,
  generateKeyPairSync,
  type KeyObject,
  randomBytes,
  sign,
} from 'node:crypto';
import { bits, element, integer, objectId, octets, pem, sequence, set, TRUE, time, utf8 } from './der.ts';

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

function distinguishedName({ commonName, organizations = [] }: Subject): Buffer {
  const attribute = (id: string, value: string): Buffer => set(sequence(objectId(id), utf8(value)));
  return sequence(
    ...organizations.map((each) => attribute(IDS.organization, each)),
    attribute(IDS.commonName, commonName),
  );
}

const extension = (id: string, value: Buffer): Buffer => sequence(objectId(id), octets(value));
const critical = (id: string, value: Buffer): Buffer => sequence(objectId(id), TRUE, octets(value));
const publicKeyInfo = (key: KeyObject): Buffer => createPublicKey(key).export({ type: 'spki', format: 'der' });
const keyId = (info: Buffer): Buffer => createHash('sha256').update(info).digest().subarray(0, 20);

/** Without an authority, the certificate signs itself. Keys are P-256, since one RSA key takes longer than start-up. */
function issue(subject: Subject, extensions: Buffer[], authority?: KeyPair): KeyPair {
  const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  const signer = authority ? createPrivateKey(authority.key) : privateKey;
  const info = publicKeyInfo(privateKey);
  const algorithm = sequence(objectId(IDS.ecdsaWithSha256));
  const identifiers = [
    extension(IDS.subjectKeyId, octets(keyId(info))),
    extension(IDS.authorityKeyId, sequence(element(0x80, keyId(authority ? publicKeyInfo(signer) : info)))),
  ];
  const body = sequence(
    element(0xa0, integer(Buffer.of(2))),
    integer(Buffer.concat([Buffer.of(1), randomBytes(15)])),
    algorithm,
    distinguishedName(AUTHORITY),
    sequence(time(new Date(Date.now() - CLOCK_SKEW_MS)), time(new Date(Date.now() + LIFETIME_MS))),
    distinguishedName(subject),
    info,
    element(0xa3, sequence(...extensions, ...identifiers)),
  );
  const cert = pem('CERTIFICATE', sequence(body, algorithm, bits(sign('sha256', body, signer))));
  return { cert, key: privateKey.export({ type: 'sec1', format: 'pem' }) as string };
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

/** `hosts` are DNS names or IPv4 addresses. */
export function issueServingCertificate(authority: KeyPair, commonName: string, hosts: readonly string[]): KeyPair {
  const names = hosts.map((host) =>
    /^[\d.]+$/.test(host) ? element(0x87, Buffer.from(host.split('.').map(Number))) : element(0x82, Buffer.from(host)),
  );
  return issue(
    { commonName },
    [...leaf(IDS.serverAuth), extension(IDS.alternativeNames, sequence(...names))],
    authority,
  );
}
