import { createPrivateKey, X509Certificate } from 'node:crypto';
import { createAuthority, issueClientCertificate, type KeyPair } from '../pki/certificates.ts';
import { newKey } from '../pki/keys.ts';
import { countOf, type Pool, readPools } from '../rules/node-pools.ts';

/** What a cluster keeps across restarts besides its objects, so that earlier kubeconfigs go on working. */
export interface Identity {
  authority: KeyPair;
  admin: KeyPair;
  /** Signs ServiceAccount tokens. */
  tokenKey: string;
  /** Only servers that share a store keep this. */
  frontProxy?: KeyPair;
  port: number;
  nodes: number;
  /** The release that last ran, such as `1.33`. */
  kubernetesVersion?: string;
  /** If the nodes are in pools. */
  pools?: Pool[];
  /** How many milliseconds the cluster's clock is ahead of real time, if it is. */
  clockLead?: number;
  /** That of the cluster's Random, unless it is the first. */
  epoch?: number;
}

export const nodesRecord = (nodes: number | Pool[]): Pick<Identity, 'nodes' | 'pools'> =>
  typeof nodes === 'number' ? { nodes } : { nodes: countOf(nodes), pools: nodes };

export function newCredentials(): Pick<Identity, 'authority' | 'admin' | 'tokenKey'> {
  const authority = createAuthority();
  return {
    authority,
    admin: issueClientCertificate(authority, { commonName: 'admin', organizations: ['system:masters'] }),
    tokenKey: newKey().text,
  };
}

/** Throws if the keys or numbers are unusable. */
export function parseIdentity(json: unknown): Identity {
  const identity = json as Identity;
  const signer = new X509Certificate(identity.authority.cert).publicKey;
  for (const { cert, key } of [identity.authority, identity.admin]) {
    const certificate = new X509Certificate(cert);
    if (!certificate.checkPrivateKey(createPrivateKey(key)) || !certificate.verify(signer))
      throw new Error('a key does not match');
  }
  createPrivateKey(identity.tokenKey);
  if (
    !Number.isInteger(identity.port) ||
    !Number.isInteger(identity.nodes) ||
    !Number.isSafeInteger(identity.epoch ?? 0) ||
    !Number.isFinite(identity.clockLead ?? 0)
  )
    throw new Error('a number is missing');
  if (!/^1\.\d+$/.test(identity.kubernetesVersion ?? '1.0')) throw new Error('its release is malformed');
  return identity.pools ? { ...identity, pools: readPools(identity.pools) } : identity;
}
