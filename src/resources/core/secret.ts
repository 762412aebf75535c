import { createPrivateKey, X509Certificate } from 'node:crypto';
import type { Secret } from '../../api/generated/core-v1.ts';
import { NULL_BYTES, sentEmpty } from '../../api/sent-empty.ts';
import type { Check } from '../../api/validation/check.ts';
import { configKey, dnsSubdomain } from '../../api/validation/formats.ts';
import { validateMetadata, validateMetadataUpdate } from '../../api/validation/metadata.ts';
import { deepEqual, isObject, own, setOwn } from '../../base/json.ts';
import { messageOf } from '../../base/log.ts';
import { parseJson } from '../../codec/json.ts';
import { Mismatch } from '../../codec/scalars.ts';
import { defineResource } from '../../registry/resource.ts';
import { ageColumn, nameColumn } from '../columns.ts';
import { FROZEN, MAX_DATA_BYTES } from './config-map.ts';

const ACCOUNT_NAME = 'kubernetes.io/service-account.name';

const decoded = ({ data }: Secret, key: string): string => Buffer.from(own(data, key) ?? '', 'base64').toString();
const has = ({ data }: Secret, key: string): boolean => own(data, key) !== undefined;

const requireJsonObject =
  (key: string) =>
  (secret: Secret, data: Check): void => {
    if (!has(secret, key)) {
      data.item(key).required();
      return;
    }
    try {
      const { value } = parseJson(decoded(secret, key));
      if (value !== null && !isObject(value)) throw new Error(new Mismatch(value, 'map[string]interface {}').explain());
    } catch (error) {
      data.item(key).invalid('<secret contents redacted>', messageOf(error));
    }
  };

const RULES_BY_TYPE: Record<string, (secret: Secret, data: Check) => void> = {
  'kubernetes.io/service-account-token': ({ metadata }, { root }) => {
    root.field('metadata.annotations').item(ACCOUNT_NAME).present(own(metadata.annotations, ACCOUNT_NAME));
  },
  'kubernetes.io/dockercfg': requireJsonObject('.dockercfg'),
  'kubernetes.io/dockerconfigjson': requireJsonObject('.dockerconfigjson'),
  'kubernetes.io/basic-auth': (secret, data) => {
    if (!has(secret, 'username') && !has(secret, 'password'))
      for (const key of ['username', 'password']) data.item(key).required();
  },
  'kubernetes.io/ssh-auth': (secret, data) => {
    data.item('ssh-privatekey').present(own(secret.data, 'ssh-privatekey'));
  },
  'kubernetes.io/tls': (secret, data) => {
    for (const key of ['tls.crt', 'tls.key']) if (!has(secret, key)) data.item(key).required();
  },
};

function validate(secret: Secret, at: Check): void {
  validateMetadata(secret.metadata, at, dnsSubdomain, true);
  const data = at.field('data');
  let bytes = 0;
  for (const [key, value] of Object.entries(secret.data ?? {})) {
    data.item(key).format(key, configKey);
    bytes += Buffer.byteLength(value, 'base64');
  }
  if (bytes > MAX_DATA_BYTES) data.tooLong(MAX_DATA_BYTES);
  own(RULES_BY_TYPE, secret.type ?? '')?.(secret, data);
}

function attempt<T>(parse: () => T): T | undefined {
  try {
    return parse();
  } catch {
    return undefined;
  }
}

/** Why Go could not use a certificate and key together. */
function keyPairProblem(cert: string, key: string): string | undefined {
  const labelsOf = (pem: string): string[] =>
    [...pem.matchAll(/^-----BEGIN ([^\n-]*)-----\r?$/gm)].map(([, label = '']) => label);
  const certs = labelsOf(cert);
  const keys = labelsOf(key);
  if (!certs.length) return 'tls: failed to find any PEM data in certificate input';
  if (!certs.includes('CERTIFICATE')) {
    return certs.length === 1 && certs[0]?.endsWith('PRIVATE KEY')
      ? 'tls: failed to find certificate PEM data in certificate input, but did find a private key; PEM inputs may have been switched'
      : `tls: failed to find "CERTIFICATE" PEM block in certificate input after skipping PEM blocks of the following types: [${certs.join(' ')}]`;
  }
  if (!keys.length) return 'tls: failed to find any PEM data in key input';
  if (!keys.some((label) => label.endsWith('PRIVATE KEY'))) {
    return keys.join() === 'CERTIFICATE'
      ? 'tls: found a certificate rather than a key in the PEM for the private key'
      : `tls: failed to find PEM block with type ending in "PRIVATE KEY" in key input after skipping PEM blocks of the following types: [${keys.join(' ')}]`;
  }
  const certificate = attempt(() => new X509Certificate(cert));
  if (!certificate) return 'x509: malformed certificate';
  const privateKey = attempt(() => createPrivateKey({ key, passphrase: '' }));
  if (!privateKey) return 'tls: failed to parse private key';
  if (privateKey.asymmetricKeyType !== certificate.publicKey.asymmetricKeyType)
    return 'tls: private key type does not match public key type';
  return certificate.checkPrivateKey(privateKey) ? undefined : 'tls: private key does not match public key';
}

export const secrets = defineResource<Secret>({
  group: '',
  version: 'v1',
  kind: 'Secret',
  plural: 'secrets',
  namespaced: true,
  lacksDefaults: (draft) => sentEmpty(draft, NULL_BYTES) !== undefined,
  defaults(draft) {
    draft.type ||= 'Opaque';
    for (const [key, text] of Object.entries(draft.stringData ?? {})) {
      draft.data ??= {};
      setOwn(draft.data, key, Buffer.from(text).toString('base64'));
    }
    draft.stringData = undefined;
  },
  validate,
  validateUpdate(secret, old, at) {
    validateMetadataUpdate(secret.metadata, old.metadata, at);
    at.field('type').immutable(secret.type, old.type);
    for (const field of ['immutable', 'data'] as const) {
      if (
        old.immutable &&
        (!deepEqual(secret[field], old[field]) ||
          (field === 'data' && (sentEmpty(secret, field) ?? sentEmpty(secret, NULL_BYTES))))
      )
        at.field(field).forbidden(FROZEN);
    }
    validate(secret, at);
  },
  *warnings(secret) {
    const problem =
      secret.type === 'kubernetes.io/tls' && keyPairProblem(decoded(secret, 'tls.crt'), decoded(secret, 'tls.key'));
    if (problem) yield problem;
  },
  columns: [
    nameColumn,
    { name: 'Type', cell: ({ type }) => type },
    { name: 'Data', cell: ({ data = {} }) => Object.keys(data).length },
    ageColumn,
  ],
  selectableFields: { type: ({ type }) => type ?? '' },
  unknownFieldMessage: (field) => `field label not supported: ${field}`,
});
