import { randomUUID } from 'node:crypto';
import { type KubeObject, keyOf, type User } from '../../api/object.ts';
import { notFound } from '../../api/status.ts';
import type { Grant, Named } from '../../registry/authenticator.ts';
import type { Store } from '../../storage/store.ts';
import { EXTRA_PREFIX, serviceAccountUser } from '../users.ts';

/** Allowed for clocks that differ, and after the deletion of what a token is bound to. */
const LEEWAY_MS = 60_000;
/** A pod's own token is asked for with this lifetime, and is given a year, for programs that never read it again. */
const PROJECTED_SECONDS = 3607;
const YEAR_SECONDS = 365 * 86_400;

export interface BoundClaims {
  exp?: number;
  iat?: number;
  nbf?: number;
  jti?: string;
  'kubernetes.io'?: Partial<Grant>;
}

export function boundClaims(
  grant: Grant,
  iss: string,
  aud: readonly string[],
  seconds: number,
  forApi: boolean,
): object {
  const now = Math.floor(Date.now() / 1000);
  const { namespace, node, pod, secret, serviceaccount } = grant;
  const extended = pod && forApi && seconds === PROJECTED_SECONDS;
  return {
    aud,
    exp: now + (extended ? YEAR_SECONDS : seconds),
    iat: now,
    iss,
    jti: randomUUID(),
    'kubernetes.io': { namespace, node, pod, secret, serviceaccount, warnafter: extended ? now + seconds : undefined },
    nbf: now,
    sub: serviceAccountUser(namespace, serviceaccount.name).name,
  };
}

function untimely({ exp = Infinity, nbf = 0, iat = 0 }: BoundClaims): string | undefined {
  const now = Date.now();
  if (now + LEEWAY_MS < nbf * 1000) return 'service account token is not valid yet';
  if (now - LEEWAY_MS > exp * 1000) return 'service account token has expired';
  return now + LEEWAY_MS < iat * 1000 ? 'service account token is issued in the future' : undefined;
}

function extraOf(jti: string | undefined, { pod, node }: Partial<Grant>): User['extra'] {
  const values = {
    'credential-id': jti && `JTI=${jti}`,
    'node-name': node?.name,
    'node-uid': node?.uid,
    'pod-name': pod?.name,
    'pod-uid': pod?.uid,
  };
  return Object.fromEntries(
    Object.entries(values).flatMap(([key, value]) => (value ? [[EXTRA_PREFIX + key, [value]]] : [])),
  );
}

/** The user of a signed token, or why it is no longer good. `now` is cluster time, which deletions are stamped in. */
export async function boundUser(claims: BoundClaims, store: Store, now: number): Promise<User | string> {
  const problem = untimely(claims);
  if (problem) return problem;
  const grant = claims['kubernetes.io'] ?? {};
  const { namespace = '', serviceaccount: { name = '', uid = '' } = {}, secret, pod, node } = grant;
  const isDeleted = ({ metadata }: KubeObject): boolean =>
    Date.parse(metadata.deletionTimestamp ?? '') < now - LEEWAY_MS;

  const account = await store.get('serviceaccounts', keyOf({ namespace, name }));
  if (!account) return notFound({ group: '', plural: 'serviceaccounts' }, name).message;
  if (account.metadata.uid !== uid)
    return `service account UID (${account.metadata.uid}) does not match claim (${uid})`;
  if (isDeleted(account)) return `service account ${namespace}/${name} has been deleted`;

  // A pod's token names its node only for information.
  const anchors: [noun: string, collection: string, Named | undefined][] = [
    ['secret', 'secrets', secret],
    ['pod', 'pods', pod],
    ['node', 'minions', pod ? undefined : node],
  ];
  for (const [noun, collection, anchor] of anchors) {
    if (!anchor) continue;
    const object = await store.get(collection, noun === 'node' ? anchor.name : keyOf({ namespace, name: anchor.name }));
    if (object && object.metadata.uid !== anchor.uid)
      return `${noun} UID (${object.metadata.uid}) does not match service account ${noun} ref claim (${anchor.uid})`;
    if (!object || isDeleted(object)) return 'service account token has been invalidated';
  }
  return { ...serviceAccountUser(namespace, name), uid, extra: extraOf(claims.jti, grant) };
}
