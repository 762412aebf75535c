// The vocabulary of the pod security checks.
import type { Container, PodSecurityContext, PodTemplateSpec, SecurityContext } from '../../api/generated/core-v1.ts';
import { quote } from '../../api/go-format.ts';

export interface Finding {
  reason: string;
  detail: string;
}

export interface Subject extends PodTemplateSpec {
  /** Init containers first, and ephemeral ones last. */
  containers: Pick<
    Container,
    'name' | 'image' | 'securityContext' | 'ports' | 'lifecycle' | `${'liveness' | 'readiness' | 'startup'}Probe`
  >[];
  /** The minor version of the policy. */
  version: number;
}

export type SecurityCheck = (pod: Subject) => Finding | undefined;

export type Settings = SecurityContext & PodSecurityContext;

export const finding = (reason: string, detail: string | false | 0): Finding | undefined =>
  detail ? { reason, detail } : undefined;

export const plural = (noun: string, items: readonly unknown[]): string => (items.length === 1 ? noun : `${noun}s`);

export const distinct = (values: readonly string[]): string[] => [...new Set(values)].sort();

export const quoted = (values: readonly string[]): string => values.map((value) => `"${value}"`).join(', ');

/** Such as `containers "a", "b"`, and empty for none. */
export const naming = (noun: string, items: readonly { name: string }[]): string =>
  items.length ? `${plural(noun, items)} ${quoted(items.map(({ name }) => name))}` : '';

export const uses = (items: readonly unknown[]): string => (items.length === 1 ? 'uses' : 'use');

/** Who has settings in which `faultsOf` finds something, and all that it finds. `ofPod` includes the pod's own. */
export function offenders(
  { spec, containers }: Subject,
  faultsOf: (settings: Settings) => readonly string[] | boolean,
  ofPod = false,
): { who: string; values: string[] } {
  const values: string[] = [];
  const offends = (settings: Settings = {}): boolean => {
    const faults = faultsOf(settings);
    if (typeof faults === 'boolean') return faults;
    values.push(...faults);
    return faults.length > 0;
  };
  const parties = [
    ofPod && offends(spec.securityContext) && 'pod',
    naming(
      'container',
      containers.filter((each) => offends(each.securityContext)),
    ),
  ];
  return { who: parties.filter(Boolean).join(' and '), values: distinct(values) };
}

/** The value, as a fault, if it is set and not among those allowed. */
export const unless = (value: string | undefined, allowed: readonly string[]): string[] =>
  value === undefined || allowed.includes(value) ? [] : [value];

export const CONFINED = ['RuntimeDefault', 'Localhost'];

export const showAnnotations = (entries: readonly [string, string][]): string[] =>
  entries.map(([key, value]) => `${key}=${quote(value)}`).sort();

export function addedCapabilities(pod: Subject, allowed: readonly string[]): string {
  const { who, values } = offenders(
    pod,
    ({ capabilities }) => capabilities?.add?.filter((name) => !allowed.includes(name)) ?? [],
  );
  return who && `${who} must not include ${quoted(values)} in securityContext.capabilities.add`;
}
