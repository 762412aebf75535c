import type { User } from '../api/object.ts';

/** What a request would do: either to a resource or, when `plural` is empty, to a path. */
export interface Action {
  /** Such as `list` for a resource, and the HTTP method in lower case for a path. */
  verb: string;
  path: string;
  group: string;
  version: string;
  plural: string;
  subresource: string;
  namespace: string;
  name: string;
}

export interface Decision {
  allowed: boolean;
  reason?: string;
}

export interface Authorizer {
  authorize(user: User, action: Action): Decision;
}
