import type { Secret } from '../../api/generated/core-v1.ts';
import type { User } from '../../api/object.ts';
import type { Store } from '../../storage/store.ts';
import { digest, secretText } from './secrets.ts';

const GROUP = 'system:bootstrappers';
const EXTRA_GROUP = /^system:bootstrappers:[a-z0-9:-]{0,255}[a-z0-9]$/;

const isFuture = (time: string): boolean =>
  /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[+-]\d\d:\d\d)$/.test(time) && Date.now() <= Date.parse(time);

/** The user of a token of the form `ID.SECRET`, as the Secret `bootstrap-token-ID` in kube-system describes it. */
export async function bootstrapUser(token: string, store: Store): Promise<User | undefined> {
  const [, id, password = ''] = /^([a-z0-9]{6})\.([a-z0-9]{16})$/.exec(token) ?? [];
  const secret = id
    ? ((await store.get('secrets', `kube-system/bootstrap-token-${id}`)) as Secret | undefined)
    : undefined;
  if (secret?.type !== 'bootstrap.kubernetes.io/token' || secret.metadata.deletionTimestamp) return undefined;
  const text = (key: string): string => secretText(secret, key);
  const extraGroups = text('auth-extra-groups') ? text('auth-extra-groups').split(',') : [];
  const usable =
    digest(text('token-secret')) === digest(password) &&
    text('token-id') === id &&
    (!text('expiration') || isFuture(text('expiration'))) &&
    text('usage-bootstrap-authentication') === 'true' &&
    extraGroups.every((group) => EXTRA_GROUP.test(group));
  return usable ? { name: `system:bootstrap:${id}`, groups: [...new Set([GROUP, ...extraGroups])].sort() } : undefined;
}
