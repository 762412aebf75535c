import type { ParamKind } from '../../api/generated/admissionregistration-v1.ts';
import type { User } from '../../api/object.ts';
import type { Catalog } from '../../registry/catalog.ts';
import type { RequestContext } from '../../registry/resource.ts';

/** A user as upstream prints one. */
export function showUser({ name, uid = '', groups, extra = {} }: User): string {
  const extras = Object.keys(extra)
    .sort()
    .map((key) => `${key}:[${extra[key]?.join(' ')}]`);
  return `&{${name} ${uid} [${groups.join(' ')}] map[${extras.join(' ')}]}`;
}

/**
 * A policy can show its parameters in messages, so whoever chooses them must be able to read them. A kind that is not
 * known yet could turn out to be anything.
 */
export function mayReadParams(
  catalog: Catalog,
  { authorizer, user }: RequestContext,
  { apiVersion = '', kind = '' }: ParamKind,
  { name, namespace }: { name: string; namespace: string },
): boolean {
  const { group = '*', version = '*', plural = '*' } = catalog.byKind(apiVersion, kind) ?? {};
  return authorizer.authorize(user, { verb: 'get', path: '', group, version, plural, subresource: '', namespace, name })
    .allowed;
}
