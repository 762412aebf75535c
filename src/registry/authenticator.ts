import type { X509Certificate } from 'node:crypto';
import type { User } from '../api/object.ts';

/** What a client showed in the TLS handshake. There is one for each connection. */
export interface Peer {
  certificate: X509Certificate | undefined;
  /** The certificate chains to the cluster's client CA. */
  verified: boolean;
}

export interface Authenticator {
  /** Throws Unauthorized for credentials that it cannot accept. No credentials at all make an anonymous user. */
  authenticate(peer: Peer, authorization: string | undefined): User;
}
