import type { RequestChoice } from '../../api/fault.ts';
import { qualify, type User } from '../../api/object.ts';
import type { Action } from '../../registry/authorizer.ts';

/** Numbers from 0 to 1, from a counter that is scrambled. */
function seeded(seed: number): () => number {
  let counter = seed | 0;
  return () => {
    counter = (counter + 0x9e3779b9) | 0;
    let bits = Math.imul(counter ^ (counter >>> 16), 0x85ebca6b);
    bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
    return ((bits ^ (bits >>> 16)) >>> 0) / 2 ** 32;
  };
}

/** Makes a test of whether a request is hit. Requests for anything but a resource never are. */
export function chooser({
  user,
  verb,
  resource,
  namespace,
  probability = 1,
  seed = 1,
}: RequestChoice): (who: User, action: Action) => boolean {
  const random = seeded(seed);
  const [name, subresource = ''] = resource?.split('/') ?? [];
  return (who, action) =>
    action.plural !== '' &&
    (user ?? who.name) === who.name &&
    (verb ?? action.verb) === action.verb &&
    (namespace ?? action.namespace) === action.namespace &&
    (name === undefined ||
      (subresource === action.subresource && [action.plural, qualify(action.plural, action.group)].includes(name))) &&
    random() < probability;
}
