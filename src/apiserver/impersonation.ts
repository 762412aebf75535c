import { quote } from '../api/go-format.ts';
import type { User } from '../api/object.ts';
import { ANONYMOUS, authenticated, serviceAccountOf, serviceAccountUser, UNAUTHENTICATED } from '../auth/users.ts';
import { own, setOwn } from '../base/json.ts';
import { type Action, actionOf } from '../registry/authorizer.ts';
import { type ApiCall, PlainRefusal } from './pipeline/call.ts';
import type { Reply } from './reply.ts';
import { type ApiServer, authorize } from './server.ts';

const PREFIX = 'impersonate-';
const AUTHENTICATION = { group: 'authentication.k8s.io', version: 'v1' };

interface Impersonation {
  name: string;
  uid: string;
  groups: string[];
  extra: [key: string, value: string][];
}

function unescapedKey(key: string): string {
  try {
    return decodeURIComponent(key);
  } catch {
    return key;
  }
}

/** Reads the headers one by one, since joining them would split a group that has a comma in its name. */
function impersonationOf(rawHeaders: readonly string[]): Impersonation | undefined {
  let asked: Impersonation | undefined;
  for (let index = 0; index < rawHeaders.length; index += 2) {
    const header = rawHeaders[index]?.toLowerCase() ?? '';
    if (!header.startsWith(PREFIX)) continue;
    const part = header.slice(PREFIX.length);
    const value = Buffer.from(rawHeaders[index + 1] ?? '', 'latin1').toString();
    asked ??= { name: '', uid: '', groups: [], extra: [] };
    if (part === 'user') asked.name ||= value;
    else if (part === 'uid') asked.uid ||= value;
    else if (part === 'group') asked.groups.push(value);
    else if (part.startsWith('extra-')) asked.extra.push([unescapedKey(part.slice('extra-'.length)), value]);
  }
  return asked && (asked.name || asked.uid || asked.groups.length || asked.extra.length) ? asked : undefined;
}

function permissionsFor({ name, uid, groups, extra }: Impersonation): Partial<Action>[] {
  const account = serviceAccountOf(name);
  return [
    account ? { plural: 'serviceaccounts', ...account } : { plural: 'users', name },
    ...groups.map((group) => ({ plural: 'groups', name: group })),
    ...extra.map(([key, value]) => ({ ...AUTHENTICATION, plural: 'userextras', subresource: key, name: value })),
    ...(uid ? [{ ...AUTHENTICATION, plural: 'uids', name: uid }] : []),
  ];
}

function userOf({ name, uid, groups, extra: pairs }: Impersonation): User {
  const account = groups.length ? undefined : serviceAccountOf(name);
  const extra: Record<string, string[]> = {};
  for (const [key, value] of pairs) setOwn(extra, key, [...(own(extra, key) ?? []), value]);
  const implied = name === ANONYMOUS.name && !groups.includes(UNAUTHENTICATED) ? [UNAUTHENTICATED] : [];
  return authenticated({
    name,
    uid: uid || undefined,
    groups: account ? serviceAccountUser(account.namespace, account.name).groups : [...groups, ...implied],
    extra: pairs.length ? extra : undefined,
  });
}

function refusalWithoutUser(reply: Reply, { uid, groups, extra }: Impersonation): PlainRefusal {
  const parts = [
    ...groups.map((group) => `{Group  ${group}    }`),
    ...extra.map(([key, value]) => `{UserExtra  ${value}  authentication.k8s.io/v1  ${key}}`),
    ...(uid ? [`{UID  ${uid}  authentication.k8s.io/v1  }`] : []),
  ];
  const message = `${quote(reply.exchange.url)}: requested [${parts.join(' ')}] without impersonating a user`;
  return new PlainRefusal(500, 'InternalError', `Internal Server Error: ${message}`);
}

/** Makes the call another user's, if its headers ask for that. Throws Forbidden. */
export function impersonate(server: ApiServer, call: ApiCall, reply: Reply): undefined {
  const asked = impersonationOf(reply.exchange.rawHeaders);
  if (!asked) return;
  if (!asked.name) throw refusalWithoutUser(reply, asked);
  for (const permission of permissionsFor(asked))
    authorize(server, call.user, actionOf({ verb: 'impersonate', ...permission }));
  call.user = userOf(asked);
  call.trail?.impersonating(call.user);
}
