// Which permissions each user has needed. Reads leave no entry in the history, so this is counted apart from it.
import type { User } from '../api/object.ts';
import type { Action } from '../registry/authorizer.ts';

/** Of users, and of the ways in which they differ by namespace, resource and verb. */
export const MAX_USES = 100_000;
/** Of each use, for judging rules that have `resourceNames`. */
const MAX_NAMES = 16;

export interface Use {
  action: Action;
  names: Set<string>;
  allowed: number;
  refused: number;
}

export interface Usage {
  user: User;
  uses: Map<string, Use>;
}

export class UsageLedger {
  readonly byUser = new Map<string, Usage>();
  /** Some uses were not counted, for lack of room. */
  isFull = false;
  #size = 0;

  count(user: User, action: Action, isAllowed: boolean): void {
    const { verb, group, plural, subresource, namespace, name, path } = action;
    const key = plural ? `${verb} ${plural} ${subresource} ${group} ${namespace}` : `${verb} ${path}`;
    let usage = this.byUser.get(user.name);
    let use = usage?.uses.get(key);
    if (!use) {
      this.isFull ||= this.#size >= MAX_USES;
      // No resource or namespace has so long a name.
      if (this.isFull || key.length > 1024) return;
      this.#size++;
      usage ??= { user, uses: new Map() };
      use = {
        action: { ...action, path: plural ? '' : path, name: '', fields: undefined },
        names: new Set(),
        allowed: 0,
        refused: 0,
      };
      this.byUser.set(user.name, usage);
      usage.uses.set(key, use);
    }
    if (isAllowed) use.allowed++;
    else use.refused++;
    if (isAllowed && use.names.size < MAX_NAMES && name.length <= 253) use.names.add(name);
  }
}
