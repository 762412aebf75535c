// Tokens that live in a Secret, as all did before TokenRequest.
import type { Secret, ServiceAccount } from '../../api/generated/core-v1.ts';
import { type KubeObject, keyOf, type User } from '../../api/object.ts';
import { notFound } from '../../api/status.ts';
import { type JsonObject, own } from '../../base/json.ts';
import { INVALID_SINCE } from '../../rules/legacy-tokens.ts';
import type { Store } from '../../storage/store.ts';
import { serviceAccountUser } from '../users.ts';
import { digest, secretText } from './secrets.ts';

export const LEGACY_ISSUER = 'kubernetes/serviceaccount';
const CLAIM = 'kubernetes.io/serviceaccount/';
const AUTO_GENERATED =
  'Use tokens from the TokenRequest API or manually created secret-based tokens instead of auto-generated secret-based tokens.';

export function legacyClaims({ metadata: { namespace = '', name = '', uid } }: KubeObject, secretName: string): object {
  return {
    iss: LEGACY_ISSUER,
    [`${CLAIM}namespace`]: namespace,
    [`${CLAIM}secret.name`]: secretName,
    [`${CLAIM}service-account.name`]: name,
    [`${CLAIM}service-account.uid`]: uid,
    sub: serviceAccountUser(namespace, name).name,
  };
}

/** The user of a signed token, or why it is no longer good. */
export async function legacyUser(
  token: string,
  claims: JsonObject,
  store: Store,
  recordUse: (secret: Secret) => Promise<void>,
): Promise<{ user: User; warning?: string } | string> {
  const claim = (key: string): string => String(claims[CLAIM + key] ?? '');
  const namespace = claim('namespace');
  const secretName = claim('secret.name');
  const name = claim('service-account.name');
  const uid = claim('service-account.uid');
  const user = { ...serviceAccountUser(namespace, name), uid };
  if (claims.sub !== user.name) return 'sub claim is invalid';

  const secret = (await store.get('secrets', keyOf({ namespace, name: secretName }))) as Secret | undefined;
  if (!secret || secret.metadata.deletionTimestamp) return 'Token has been invalidated';
  if (digest(secretText(secret, 'token')) !== digest(token)) return "Token does not match server's copy";
  const account = (await store.get('serviceaccounts', keyOf({ namespace, name }))) as ServiceAccount | undefined;
  if (!account) return notFound({ group: '', plural: 'serviceaccounts' }, name).message;
  if (account.metadata.deletionTimestamp) return `ServiceAccount ${namespace}/${name} has been deleted`;
  if (account.metadata.uid !== uid) return `ServiceAccount UID (${account.metadata.uid}) does not match claim (${uid})`;
  await recordUse(secret);
  if (own(secret.metadata.labels, INVALID_SINCE))
    return `the token in secret ${namespace}/${secretName} for service account ${namespace}/${name} has been marked invalid. Use tokens from the TokenRequest API or manually created secret-based tokens, or remove the '${INVALID_SINCE}' label from the secret to temporarily allow use of this token`;
  return { user, warning: account.secrets?.some((each) => each.name === secretName) ? AUTO_GENERATED : undefined };
}
