import { quote } from '../api/go-format.ts';
import type { User } from '../api/object.ts';
import { ANONYMOUS, authenticated, serviceAccountOf, serviceAccountUser, UNAUTHENTICATED } from '../auth/users.ts';
import { own, setOwn } from '../base/json.ts';
import { type Action, actionOf } from '../registry/authorizer.ts';
import type { Reply } from './reply.ts';
import { type ApiServer, authorize } from './server.ts';

const PREFIX = 'impersonate-';
const AUTHENTICATION = { group: 'authentication.k8s.io', version: 'v1' };

interface Wish {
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
function wishOf(rawHeaders: readonly string[]): Wish | undefined {
  let wish: Wish | undefined;
  for (let index = 0; index < rawHeaders.length; index += 2) {
    const header = rawHeaders[index]?.toLowerCase() ?? '';
    if (!header.startsWith(PREFIX)) continue;
    const part = header.slice(PREFIX.length);
    const value = Buffer.from(rawHeaders[index + 1] ?? '', 'latin1').toString();
    wish ??= { name: '', uid: '', groups: [], extra: [] };
    if (part === 'user') wish.name ||= value;
    else if (part === 'uid') wish.uid ||= value;
    else if (part === 'group') wish.groups.push(value);
    else if (part.startsWith('extra-')) wish.extra.push([unescapedKey(part.slice('extra-'.length)), value]);
  }
  return wish && (wish.name || wish.uid || wish.groups.length || wish.extra.length) ? wish : undefined;
}

function permissionsFor({ name, uid, groups, extra }: Wish): Partial<Action>[] {
  const account = serviceAccountOf(name);
  return [
    account ? { plural: 'serviceaccounts', ...account } : { plural: 'users', name },
    ...groups.map((group) => ({ plural: 'groups', name: group })),
    ...extra.map(([key, value]) => ({ ...AUTHENTICATION, plural: 'userextras', subresource: key, name: value })),
    ...(uid ? [{ ...AUTHENTICATION, plural: 'uids', name: uid }] : []),
  ];
}

function userOf({ name, uid, groups, extra: pairs }: Wish): User {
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

function refuseWithoutUser(reply: Reply, { uid, groups, extra }: Wish): void {
  const parts = [
    ...groups.map((group) => `{Group  ${group}    }`),
    ...extra.map(([key, value]) => `{UserExtra  ${value}  authentication.k8s.io/v1  ${key}}`),
    ...(uid ? [`{UID  ${uid}  authentication.k8s.io/v1  }`] : []),
  ];
  const message = `${quote(reply.exchange.url)}: requested [${parts.join(' ')}] without impersonating a user`;
  reply.text(500, `Internal Server Error: ${message}\n`);
}

/** The user whom a request acts as. Throws Forbidden; undefined means that the request has been refused already. */
export function actingUser(server: ApiServer, reply: Reply, user: User): User | undefined {
  const wish = wishOf(reply.exchange.rawHeaders);
  if (!wish) return user;
  if (!wish.name) return void refuseWithoutUser(reply, wish);
  for (const permission of permissionsFor(wish))
    authorize(server, user, actionOf({ verb: 'impersonate', ...permission }));
  const acting = userOf(wish);
  reply.trail?.impersonating(acting);
  return acting;
}
