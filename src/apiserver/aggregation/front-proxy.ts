import type { OutgoingHttpHeaders } from 'node:http';
import type { User } from '../../api/object.ts';
import { lazy } from '../../base/lazy.ts';
import { createAuthority, issueClientCertificate, type KeyPair } from '../../pki/certificates.ts';
import { keepConfigMap } from '../../registry/system-config-map.ts';
import type { ApiServer } from '../server.ts';

const CLIENT_NAME = 'front-proxy-client';
const HEADERS = { user: 'X-Remote-User', uid: 'X-Remote-Uid', group: 'X-Remote-Group', extra: 'X-Remote-Extra-' };
const CONFIG_MAP = { name: 'extension-apiserver-authentication', namespace: 'kube-system' };

/** Header values are bytes. */
const asBytes = (text: string): string => Buffer.from(text).toString('latin1');

const escapeKey = (key: string): string =>
  asBytes(key).replace(
    /[^\w!#$&'*+.^`|~-]/g,
    (byte) => `%${Buffer.from(byte, 'latin1').toString('hex').toUpperCase()}`,
  );

export const isIdentityHeader = (lowerCaseName: string): boolean => lowerCaseName.startsWith('x-remote-');

export function identityHeaders({ name, uid, groups, extra = {} }: User): OutgoingHttpHeaders {
  const extras = Object.entries(extra).map(([key, values]) => [HEADERS.extra + escapeKey(key), values.map(asBytes)]);
  return {
    [HEADERS.user]: asBytes(name),
    ...(uid && { [HEADERS.uid]: asBytes(uid) }),
    [HEADERS.group]: groups.map(asBytes),
    ...Object.fromEntries(extras),
  };
}

/** Each server of a shared store adds what it needs, and takes away nothing of another's. */
function merged(existing: Record<string, string> = {}, ours: Record<string, string>): Record<string, string> {
  const union = ([key, value]: [string, string], old = existing[key] ?? ''): [string, string] => {
    if (key.endsWith('-file'))
      return [
        key,
        old +
          (value.match(/-----BEGIN[^-]+-----[^-]+-----END[^-]+-----\n/g) ?? [])
            .filter((pem) => !old.includes(pem))
            .join(''),
      ];
    return [key, JSON.stringify([...new Set([...JSON.parse(old || '[]'), ...JSON.parse(value)])])];
  };
  return { ...existing, ...Object.fromEntries(Object.entries(ours).map((entry) => union(entry))) };
}

/**
 * What lets the API server tell an aggregated API who is asking. It has a CA of its own, which signs nothing else, so no
 * user's certificate can assert an identity. Unless servers share them, the keys last for one run.
 */
export class FrontProxy {
  readonly #authority: KeyPair;
  readonly credentials = lazy(() => issueClientCertificate(this.#authority, { commonName: CLIENT_NAME }));

  constructor(authority = createAuthority()) {
    this.#authority = authority;
  }

  /** Keeps up the ConfigMap from which aggregated APIs learn whom to trust. */
  async publish({ registry: { store }, clock, random, log, signal }: ApiServer, clientCa: string): Promise<void> {
    const ours = {
      'client-ca-file': clientCa,
      'requestheader-allowed-names': JSON.stringify([CLIENT_NAME]),
      'requestheader-client-ca-file': this.#authority.cert,
      'requestheader-extra-headers-prefix': JSON.stringify([HEADERS.extra]),
      'requestheader-group-headers': JSON.stringify([HEADERS.group]),
      'requestheader-uid-headers': JSON.stringify([HEADERS.uid]),
      'requestheader-username-headers': JSON.stringify([HEADERS.user]),
    };
    await keepConfigMap({ store, clock, random, log, signal }, CONFIG_MAP, (data) =>
      store.isShared ? merged(data, ours) : ours,
    );
  }
}
