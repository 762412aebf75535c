import { isObject, own } from '../../base/json.ts';

/** The value at a path such as `.spec.replicas`. */
export function valueAt(object: unknown, path: string): unknown {
  return path
    .split('.')
    .slice(1)
    .reduce((node, key) => (isObject(node) ? own(node, key) : undefined), object);
}
