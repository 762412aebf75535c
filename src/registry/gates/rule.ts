import { type Noted, SENT_EMPTY, sentEmpty } from '../../api/sent-empty.ts';

/** What one feature gate guards in one struct. */
export interface GateRule<T = object> {
  gate: string;
  /** Upstream counts it as a use of the feature, but forgets to drop it. */
  isKept?: boolean;
  /** A copy without that, or the struct itself if it does not use the feature. */
  drop(struct: T): T;
}

/** A copy with no trace of the field, not even that it was sent empty, or the struct itself if it has none. */
export function without<T extends object>(struct: T, field: keyof T & string): T {
  const wasEmpty = sentEmpty(struct, field);
  if (struct[field] === undefined && !wasEmpty) return struct;
  const { [field]: _, ...rest } = struct;
  return (wasEmpty ? { ...rest, [SENT_EMPTY]: { ...(struct as Noted)[SENT_EMPTY], [field]: undefined } } : rest) as T;
}

/** As `without`, for fields of a member. */
export function withoutInner<T extends object, K extends keyof T>(
  struct: T,
  member: K,
  ...fields: (keyof T[K] & string)[]
): T {
  const rest = fields.reduce((inner, field) => without(inner, field), struct[member] as T[K] & object);
  return rest === struct[member] ? struct : { ...struct, [member]: rest };
}
