// Lists as files hold them: kubectl's `List`, and the API's typed ones such as `PodList`.
import { isObject, type JsonObject } from '../base/json.ts';

export const isList = ({ kind, items }: JsonObject): boolean =>
  typeof kind === 'string' && kind.endsWith('List') && items !== undefined;

/** The API leaves the type out of a typed list's items, so they are given it here. */
export function itemsOfList({ apiVersion, kind, items }: JsonObject): unknown[] {
  const type = kind === 'List' ? { apiVersion } : { apiVersion, kind: String(kind).slice(0, -4) };
  return [items].flat().map((item) => (isObject(item) && !item.apiVersion && !item.kind ? { ...item, ...type } : item));
}
