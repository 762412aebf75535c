// The objects that a rule makes on a pod's behalf.
import { configKey, dnsLabel, dnsSubdomain } from '../../api/validation/formats.ts';
import { listAt, mappingAt, textAt } from '../../base/fields.ts';

/** A manifest. Without a namespace, it goes into the pod's. */
export interface CreatedObject {
  apiVersion: string;
  kind: string;
  metadata: { name: string; namespace?: string; [field: string]: unknown };
  [field: string]: unknown;
}

/** A Secret with a new key, its serving certificate, and the self-signed authority that issued that. */
export interface TlsSecret {
  /** The Secret's name. */
  name: string;
  /** The default is the pod's. */
  namespace?: string;
  /** The names and IP addresses that the certificate is for. */
  dnsNames: readonly string[];
  /** The Secret's keys, if they are not `tls.crt`, `tls.key` and `ca.crt`. */
  keys?: { cert?: string; key?: string; ca?: string };
}

export const TLS_KEYS = { cert: 'tls.crt', key: 'tls.key', ca: 'ca.crt' };

const given = (text: string): string[] => (text ? [] : ['it is empty']);
const host = (text: string): string[] => (/^(\*\.)?[-\w.:]{1,253}$/.test(text) ? [] : ['it is no DNS name or address']);

export function readCreatedObject(value: unknown, at: string): CreatedObject {
  const { apiVersion, kind, metadata } = mappingAt(value, at);
  textAt(apiVersion, `${at}.apiVersion`, given);
  textAt(kind, `${at}.kind`, given);
  textAt(mappingAt(metadata, `${at}.metadata`).name, `${at}.metadata.name`, given);
  return structuredClone(value) as CreatedObject;
}

export function readTlsSecret(value: unknown, at: string): TlsSecret {
  const { name, namespace, dnsNames, keys = {} } = mappingAt(value, at, ['name', 'namespace', 'dnsNames', 'keys']);
  const named = Object.entries({ ...TLS_KEYS, ...mappingAt(keys, `${at}.keys`, Object.keys(TLS_KEYS)) });
  if (new Set(named.map(([part, key]) => textAt(key, `${at}.keys.${part}`, configKey))).size < named.length)
    throw new TypeError(`${at}.keys must differ from each other`);
  const hosts = listAt(dnsNames, `${at}.dnsNames`, (each, where) => textAt(each, where, host));
  if (hosts.length === 0) throw new TypeError(`${at}.dnsNames needs a name`);
  return {
    name: textAt(name, `${at}.name`, dnsSubdomain),
    namespace: namespace === undefined ? undefined : textAt(namespace, `${at}.namespace`, dnsLabel),
    dnsNames: hosts,
    keys: Object.fromEntries(named),
  };
}
