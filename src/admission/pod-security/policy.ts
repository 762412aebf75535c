import type { PodTemplateSpec } from '../../api/generated/core-v1.ts';
import type { KubeObject } from '../../api/object.ts';
import type { Release } from '../../api/release.ts';
import type { Check } from '../../api/validation/check.ts';
import { minorOf } from '../../api/version.ts';
import { containersOf } from '../../rules/containers.ts';
import { BASELINE } from './baseline.ts';
import type { Finding } from './findings.ts';
import { RESTRICTED } from './restricted.ts';

/** From the most lenient. */
const LEVELS = ['privileged', 'baseline', 'restricted'];
/** The checks that a user namespace makes needless. */
const IN_USER_NAMESPACE = ['procMount', 'runAsNonRoot', 'runAsUser'];
export const PREFIX = 'pod-security.kubernetes.io/';

export interface Standard {
  /** An index into the levels: 0 allows everything. */
  strictness: number;
  /** Infinity for the latest. */
  version: number;
}

export const nameOf = ({ strictness, version }: Standard): string =>
  `${LEVELS[strictness]}:${version === Infinity ? 'latest' : `v1.${version}`}`;

/** What a namespace's labels ask for. A level that cannot be read is enforced as the strictest, and reported at `root`. */
export function policyOf(
  { metadata: { labels } }: KubeObject,
  root?: Check,
): Record<'enforce' | 'audit' | 'warn', Standard> {
  const at = root?.field('metadata.labels');
  const read = (mode: string): Standard => {
    const levelKey = `${PREFIX}${mode}`;
    const versionKey = `${PREFIX}${mode}-version`;
    const { [levelKey]: level = 'privileged', [versionKey]: version = 'latest' } = labels ?? {};
    const strictness = LEVELS.indexOf(level);
    const minor = /^v1\.(0|[1-9]\d*)$/.exec(version)?.[1];
    if (strictness < 0) at?.item(levelKey).invalid(level, `must be one of ${LEVELS.join(', ')}`);
    if (!minor && version !== 'latest') at?.item(versionKey).invalid(version, 'must be "latest" or "v1.x"');
    return {
      strictness: strictness < 0 && mode === 'enforce' ? 2 : Math.max(strictness, 0),
      version: Number(minor ?? Infinity),
    };
  };
  const enforce = read('enforce');
  const audit = read('audit');
  const warn = read('warn');
  // Unless told otherwise, what is enforced on pods is a warning on the workloads that would make them.
  if (
    labels?.[`${PREFIX}warn`] === undefined &&
    LEVELS.includes(labels?.[`${PREFIX}enforce`] ?? '') &&
    enforce.strictness
  ) {
    warn.strictness = enforce.strictness;
    if (labels?.[`${PREFIX}warn-version`] === undefined) warn.version = enforce.version;
  }
  return { enforce, audit, warn };
}

export function findingsOf(template: PodTemplateSpec, standard: Standard, release: Release): Finding[] {
  const { strictness } = standard;
  if (!strictness) return [];
  const version = Math.min(standard.version, minorOf(release.version));
  const isExcused = (name: string): boolean =>
    template.spec.hostUsers === false &&
    Boolean(release.gates.UserNamespacesPodSecurityStandards) &&
    IN_USER_NAMESPACE.includes(name);
  const stricter = Object.entries(RESTRICTED).filter(
    ([name, [since]]) => strictness > 1 && since <= version && !isExcused(name),
  );
  const kept = Object.entries(BASELINE).filter(
    ([name]) => !isExcused(name) && !stricter.some(([other]) => other === name),
  );
  const pod = { metadata: template.metadata, spec: template.spec, containers: containersOf(template), version };
  return [...kept.map(([, check]) => check), ...stricter.map(([, [, check]]) => check)].flatMap(
    (check) => check(pod) ?? [],
  );
}
