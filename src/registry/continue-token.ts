import { badRequest } from '../api/status.ts';
import { isObject } from '../base/json.ts';
import { messageOf } from '../base/log.ts';
import { parseJson } from '../codec/json.ts';
import { base64ErrorAt } from '../codec/scalars.ts';

/** Where a paged list goes on. A revision of -1 means the latest, for a list whose snapshot has expired. */
export interface Cursor {
  revision: number;
  /** The last key that was listed, without the list's prefix. */
  after: string;
}

const VERSION = 'meta.k8s.io/v1';

export function formatCursor({ revision, after }: Cursor): string {
  return Buffer.from(JSON.stringify({ v: VERSION, rv: revision, start: `${after}\0` })).toString('base64url');
}

function refuse(why: string): never {
  throw badRequest(`invalid continue token: continue key is not valid: ${why}`);
}

export function parseCursor(token: string): Cursor {
  const standard = token.replace(/[+/=]/g, '!').replaceAll('-', '+').replaceAll('_', '/');
  const wrongAt = standard.includes('!') || token.length % 4 === 1 ? base64ErrorAt(standard) : -1;
  if (wrongAt >= 0) refuse(`illegal base64 data at input byte ${wrongAt}`);
  let content: unknown;
  try {
    content = parseJson(Buffer.from(token, 'base64url').toString()).value;
  } catch (error) {
    refuse(messageOf(error));
  }
  const { v = '', rv, start } = isObject(content) ? content : ({} as Record<string, unknown>);
  if (v !== VERSION) refuse(`server does not recognize this encoded version ${String(v)}`);
  if (typeof rv !== 'number' || !rv) refuse(`incorrect encoded start resourceVersion (version ${VERSION})`);
  if (typeof start !== 'string' || !start) refuse(`encoded start key empty (version ${VERSION})`);
  return { revision: rv, after: start.endsWith('\0') ? start.slice(0, -1) : start };
}
