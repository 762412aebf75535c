import type { ReleaseData } from '../../api/release.ts';
import { shortVersion } from '../../api/version.ts';
import { perObject } from '../../base/lazy.ts';
import { BUNDLE_DISCOVERY, gatedGrants } from './gated-defaults.ts';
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

export const defaultsOf = perObject((release: ReleaseData): DefaultsTable => {
  const table: DefaultsTable = newest;
  const change = (changes as Record<string, DefaultsChange>)[shortVersion(release.version)];
  const roles = changed(table.roles, change?.roles);
  const bindings = changed(table.bindings, change?.bindings);
  for (const [name, granted] of gatedGrants(release, roles)) {
    const { rules = [] } = roles[name] ?? {};
    const lacking = granted.filter((rule) => !rules.includes(rule));
    if (lacking.length) roles[name] = { ...roles[name], rules: [...rules, ...lacking] };
    const [, controller] = name.split('system:controller:');
    if (controller) bindings[name] ??= { subjects: [`ServiceAccount ${controller} kube-system`] };
    if (name === BUNDLE_DISCOVERY) bindings[name] = { subjects: ['Group system:serviceaccounts'] };
  }
  return { roles, bindings };
});
