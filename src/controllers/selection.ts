import type { Controller } from '../client/controller.ts';

/** Upstream's older names for the controllers whose name is not just these with `-controller`. */
const ALIASES = new Map([
  ['garbagecollector', 'garbage-collector-controller'],
  ['nodelifecycle', 'node-lifecycle-controller'],
  ['root-ca-cert-publisher', 'root-ca-certificate-publisher-controller'],
  ['pvc-protection', 'persistentvolumeclaim-protection-controller'],
  ['pv-protection', 'persistentvolume-protection-controller'],
]);

/** Reads kube-controller-manager's `--controllers`: `*` for all, `name` for one, and `-name` to leave one out. */
export function selectControllers(all: readonly Controller[], list: readonly string[]): Controller[] {
  const resolve = (name: string): string =>
    ALIASES.get(name) ?? (name.endsWith('-controller') ? name : `${name}-controller`);
  const wanted = list.filter((entry) => entry !== '*' && !entry.startsWith('-')).map(resolve);
  const unwanted = list.filter((entry) => entry.startsWith('-')).map((entry) => resolve(entry.slice(1)));
  const names = all.map(({ name }) => name);
  const missing = [...wanted, ...unwanted].find((name) => !names.includes(name));
  if (missing)
    throw new Error(`Coracle has no controller ${JSON.stringify(missing)}; it has ${names.toSorted().join(', ')}`);
  return all.filter(
    ({ name, offByDefault }) =>
      !unwanted.includes(name) && (wanted.includes(name) || (list.includes('*') && !offByDefault)),
  );
}
