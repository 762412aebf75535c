import type { User } from '../../api/object.ts';
import { digest } from './secrets.ts';

function columnsOf(line: string, number: number): string[] {
  const column = /(?:"((?:[^"]|"")*)"|([^",]*))(,|$)/y;
  const columns: string[] = [];
  for (;;) {
    const match = column.exec(line);
    if (!match) throw new Error(`line ${number} of the token file has a misplaced quote`);
    columns.push(match[1]?.replaceAll('""', '"') ?? match[2] ?? '');
    if (!match[3]) return columns;
  }
}

/** Reads lines of `token,user,uid,"group,group"`, and returns what looks a token up. Throws if one is malformed. */
export function parseTokenFile(text: string): (token: string) => User | undefined {
  const users = new Map<string, User>();
  for (const [index, line] of text.split(/\r?\n/).entries()) {
    if (!line) continue;
    const [token, name = '', uid, groups] = columnsOf(line, index + 1);
    if (uid === undefined)
      throw new Error(`line ${index + 1} of the token file must have at least 3 columns (token, user name, user uid)`);
    if (token) users.set(digest(token), { name, uid: uid || undefined, groups: groups?.split(',') ?? [] });
  }
  return (token) => (users.size ? users.get(digest(token)) : undefined);
}
