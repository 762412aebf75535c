import type { User } from '../api/object.ts';
import { dnsLabel, dnsSubdomain } from '../api/validation/formats.ts';

const AUTHENTICATED = 'system:authenticated';
export const UNAUTHENTICATED = 'system:unauthenticated';
export const ANONYMOUS: User = { name: 'system:anonymous', groups: [UNAUTHENTICATED] };
export const EXTRA_PREFIX = 'authentication.kubernetes.io/';

export const isMaster = ({ groups }: User): boolean => groups.includes('system:masters');

/** The user with the group that everyone with credentials is in. */
export function authenticated(user: User): User {
  const { name, groups } = user;
  const placed = name === ANONYMOUS.name || groups.includes(AUTHENTICATED) || groups.includes(UNAUTHENTICATED);
  return placed ? user : { ...user, groups: [...groups, AUTHENTICATED] };
}

export function serviceAccountUser(namespace: string, name: string): User {
  return {
    name: `system:serviceaccount:${namespace}:${name}`,
    groups: ['system:serviceaccounts', `system:serviceaccounts:${namespace}`],
  };
}

/** The ServiceAccount that a user's name stands for, if any. */
export function serviceAccountOf(userName: string): { namespace: string; name: string } | undefined {
  const [, namespace = '', name = ''] = /^system:serviceaccount:([^:]*):([^:]*)$/.exec(userName) ?? [];
  return dnsLabel(namespace).length || dnsSubdomain(name).length ? undefined : { namespace, name };
}
