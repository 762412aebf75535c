export type AuthorizationMode = 'Node' | 'RBAC' | 'AlwaysAllow' | 'AlwaysDeny';

/** What kube-apiserver's flags say about access. Files are given by their text. */
export interface AuthSettings {
  /** PEM, trusted besides the cluster's own CA. */
  clientCa?: string;
  /** The first is named in new tokens, and all are accepted. */
  serviceAccountIssuers?: string[];
  /** PEM, ECDSA or RSA. The cluster's own key unless given. */
  serviceAccountSigningKey?: string;
  /** PEM certificates, public keys or private keys, which verify tokens besides the signing key. */
  serviceAccountKeys?: string[];
  /** The issuers unless given. */
  apiAudiences?: string[];
  /** CSV: token, user, uid and, optionally, groups. */
  tokenFile?: string;
  /** On unless false, as in a cluster made by kubeadm. */
  bootstrapTokens?: boolean;
  /** On unless false. */
  anonymous?: boolean;
  /** Node and RBAC unless given. */
  authorizationModes?: AuthorizationMode[];
}
