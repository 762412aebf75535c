import { parseFieldQuery } from '../api/field-query.ts';
import { badRequest } from '../api/status.ts';
import { pathSegment } from '../api/validation/formats.ts';
import type { Action } from '../registry/authorizer.ts';
import type { Query } from './query.ts';

const VERBS: Record<string, string> = {
  POST: 'create',
  GET: 'get',
  HEAD: 'get',
  PUT: 'update',
  PATCH: 'patch',
  DELETE: 'delete',
};
const NAMESPACE_SUBRESOURCES = ['status', 'finalize'];

export interface Route {
  action: Action;
  /** Whether the path had a `namespaces/NAME/` before its resource. */
  scoped: boolean;
  /** The path goes on after the subresource. */
  hasRest: boolean;
}

function decodePath(path: string): string {
  try {
    return path.includes('%') ? decodeURIComponent(path) : path;
  } catch {
    throw badRequest('the path is not valid URL encoding');
  }
}

/** What a request asks for, from its URL alone: this is decided before anything is known to exist. */
export function routeOf(method: string, rawPath: string, query: Query): Route {
  const path = decodePath(rawPath);
  const action = {
    verb: method.toLowerCase(),
    path,
    group: '',
    version: '',
    plural: '',
    subresource: '',
    namespace: '',
    name: '',
  };
  const parts = (path.endsWith('/') ? path.slice(0, -1) : path).split('/');
  let at = parts[1] === 'api' ? 3 : parts[1] === 'apis' ? 4 : Infinity;
  if (parts.length <= at) return { action, scoped: false, hasRest: false };

  if (at === 4) action.group = parts[2] ?? '';
  action.version = parts[at - 1] ?? '';
  const legacyWatch = parts[at] === 'watch' && parts.length > at + 1;
  if (legacyWatch) at++;
  const isNamespace = parts[at] === 'namespaces';
  if (isNamespace) action.namespace = parts[at + 1] ?? '';
  const scoped = isNamespace && parts.length > at + 2 && !NAMESPACE_SUBRESOURCES.includes(parts[at + 2] ?? '');
  if (scoped) at += 2;
  action.plural = parts[at] ?? '';
  action.name = parts[at + 1] ?? '';
  action.subresource = parts[at + 2] ?? '';
  action.verb = VERBS[method] ?? '';

  if (action.verb === 'get' && (legacyWatch || !action.name))
    action.verb = legacyWatch || query.boolean('watch') ? 'watch' : 'list';
  if (action.verb === 'delete' && !action.name) action.verb = 'deletecollection';
  return { action, scoped, hasRest: parts.length > at + 3 };
}

/** A list or watch whose field selector allows one name is authorized as if it had named that object. */
export function narrowed(action: Action, selector: string | undefined): Action {
  if (!selector || !['list', 'watch', 'deletecollection'].includes(action.verb)) return action;
  try {
    const fields = parseFieldQuery(selector);
    const name = fields.find(({ field, equal }) => equal && field === 'metadata.name')?.value;
    const namesOne = name && !action.name && action.verb !== 'deletecollection' && !pathSegment(name).length;
    return { ...action, fields, name: namesOne ? name : action.name };
  } catch {
    // The handler refuses the selector, once the user is known to be allowed to hear that.
    return action;
  }
}
