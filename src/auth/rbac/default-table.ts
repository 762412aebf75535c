import type { ReleaseData } from '../../api/release.ts';
import { shortVersion } from '../../api/version.ts';
import { perObject } from '../../base/lazy.ts';
import changes from './generated/changes.json' with { type: 'json' };
import newest from './generated/defaults.json' with { type: 'json' };

/** The format of `generated/defaults.json`. Keys are `name` or `namespace/name`. */
export interface DefaultsTable {
  /** A rule is `verbs groups resources [names]` or `verbs urls`, each a list with commas. */
  roles: Record<string, { rules: string[]; aggregatesTo?: string; aggregated?: boolean }>;
  /** A subject is `Kind name`, followed by the namespace for a ServiceAccount. The role has the binding's name unless given. */
  bindings: Record<string, { subjects: string[]; role?: string }>;
}

/** The entries that differ from the newest release's, with null for those that are absent. */
export type DefaultsChange = { [Part in keyof DefaultsTable]: Record<string, DefaultsTable[Part][string] | null> };

const changed = <T>(entries: Record<string, T>, change: Record<string, T | null> = {}): Record<string, T> =>
  Object.fromEntries(
    Object.entries({ ...entries, ...change }).flatMap(([key, entry]) => (entry ? [[key, entry]] : [])),
  );

export const defaultsOf = perObject(({ version }: ReleaseData): DefaultsTable => {
  const table: DefaultsTable = newest;
  const change = (changes as Record<string, DefaultsChange>)[shortVersion(version)];
  return { roles: changed(table.roles, change?.roles), bindings: changed(table.bindings, change?.bindings) };
});
