import type { ReleaseData } from '../../api/release.ts';
import { type KubernetesVersion, shortVersion } from '../../api/version.ts';
import { perObject } from '../../base/lazy.ts';
import changes from './generated/changes.json' with { type: 'json' };
import newest from './generated/defaults.json' with { type: 'json' };

/** The format of `generated/defaults.json`, which is as if every gate were on. Keys are `name` or `namespace/name`. */
export interface DefaultsTable {
  /** A rule is `verbs groups resources [names]` or `verbs urls`, each a list with commas. */
  roles: Record<string, { rules: string[]; aggregatesTo?: string; aggregated?: boolean }>;
  /** A subject is `Kind name`, followed by the namespace for a ServiceAccount. The role has the binding's name unless given. */
  bindings: Record<string, { subjects: string[]; role?: string }>;
}

/** The entries that differ from the newest release's, with null for those that are absent. */
export type DefaultsChange = { [Part in keyof DefaultsTable]: Record<string, DefaultsTable[Part][string] | null> };

/** What one gate adds: rules of roles, with null for a whole role, and bindings. */
export interface GatedDefaults {
  roles: Record<string, string[] | null>;
  bindings: string[];
}

interface ReleaseDefaults {
  change: DefaultsChange;
  gated: Record<string, GatedDefaults>;
}

const changed = <T>(entries: Record<string, T>, change: Record<string, T | null> = {}): Record<string, T> =>
  Object.fromEntries(
    Object.entries({ ...entries, ...change }).flatMap(([key, entry]) => (entry ? [[key, entry]] : [])),
  );

export const defaultsOf = perObject(({ version, gates }: ReleaseData): DefaultsTable => {
  const table: DefaultsTable = newest;
  const { change, gated } = (changes as Record<KubernetesVersion, ReleaseDefaults>)[
    shortVersion(version) as KubernetesVersion
  ];
  const roles = changed(table.roles, change.roles);
  const bindings = changed(table.bindings, change.bindings);
  for (const [gate, added] of Object.entries(gated)) {
    if (gates[gate]) continue;
    for (const name of added.bindings) delete bindings[name];
    for (const [name, rules] of Object.entries(added.roles)) {
      const role = roles[name];
      if (role && rules) roles[name] = { ...role, rules: role.rules.filter((rule) => !rules.includes(rule)) };
      else delete roles[name];
    }
  }
  return { roles, bindings };
});
