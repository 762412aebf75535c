import { type Noted, SENT_EMPTY, sentEmpty } from '../../api/sent-empty.ts';

/** What one feature gate guards in one struct. */
export interface GateRule<T = object> {
  gate: string;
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

/** The list itself if no item changes. */
export function mapShared<T>(list: T[], change: (item: T) => T): T[] {
  let changed = list;
  for (let index = 0; index < list.length; index++) {
    const item = change(list[index] as T);
    if (item === list[index]) continue;
    if (changed === list) changed = [...list];
    changed[index] = item;
  }
  return changed;
}
