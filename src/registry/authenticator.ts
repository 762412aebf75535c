import type { JsonWebKey, X509Certificate } from 'node:crypto';
import type { KubeObject, User } from '../api/object.ts';

/** What a client showed in the TLS handshake. There is one for each connection. */
export interface Peer {
  certificate: X509Certificate | undefined;
  /** The certificate chains to the cluster's client CA. */
  verified: boolean;
  address: string;
}

export interface Authenticator {
  /** Throws Unauthorized for credentials that it cannot accept. No credentials at all make an anonymous user. */
  authenticate(peer: Peer, authorization: string | undefined, warn: (text: string) => void): User | Promise<User>;
}

export interface Named {
  name: string;
  uid?: string;
}

/** Whose a ServiceAccount token is, and the objects that it dies with. The field names are those of its claims. */
export interface Grant {
  namespace: string;
  serviceaccount: Named;
  pod?: Named;
  secret?: Named;
  node?: Named;
}

export interface TokenHolder {
  user: User;
  /** Those of the audiences asked about that the token is meant for. */
  audiences: string[];
  warning?: string;
}

/** Issues ServiceAccount tokens, and judges bearer tokens of every sort. */
export interface Tokens {
  readonly issuer: string;
  /** The API server's own audiences. */
  readonly audiences: readonly string[];
  publicKeys(): JsonWebKey[];
  issue(grant: Grant, audiences: readonly string[], seconds: number): Promise<string>;
  /** A token with no expiry, which is good for as long as the Secret of that name holds it. */
  issueForSecret(account: KubeObject, secretName: string): Promise<string>;
  /** The token must be meant for one of `audiences`. */
  review(token: string, audiences: readonly string[]): Promise<TokenHolder | { error: string }>;
}
