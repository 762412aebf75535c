import type { FieldTerm } from '../api/field-query.ts';
import type { PolicyRule } from '../api/generated/rbac-v1.ts';
import type { User } from '../api/object.ts';

/** What a request would do: either to a resource or, when `version` and `plural` are empty, to a path. */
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
  /** The field selector that limits a list, watch or deletecollection. */
  fields?: readonly FieldTerm[];
}

export interface Decision {
  allowed: boolean;
  reason?: string;
}

export interface Permissions {
  rules: readonly PolicyRule[];
  /** The user may do more than rules can say. */
  incomplete?: boolean;
  /** What could not be looked up. */
  problem?: string;
}

export interface Authorizer {
  authorize(user: User, action: Action): Decision;
  /** All that the user may do in a namespace or, given none, everywhere. */
  permissions(user: User, namespace: string): Permissions;
}

export const actionOf = (parts: Partial<Action>): Action => ({
  verb: '',
  path: '',
  group: '',
  version: '',
  plural: '',
  subresource: '',
  namespace: '',
  name: '',
  ...parts,
});
