// Links effects to their causes, by subject and by time, and puts the root causes first.
import { type Finding, groupsBy, SEVERITIES } from './finding.ts';
import { LOG_RULES } from './log-rules.ts';
import type { Rule } from './rule.ts';
import { Periods } from './sorted.ts';

const EXITS = ['crash-loop', 'container-restart', 'container-failed', 'probe-kill'];
const rank = ({ severity }: Finding): number => SEVERITIES.indexOf(severity);

/** How far clocks may differ. */
const SKEW_MS = 2000;

const isApiExit = ({ kind, subjects }: Finding): boolean =>
  kind === 'apiserver-exit' ||
  (kind !== 'apiserver-unreachable' && subjects.some((subject) => /^Pod [^/]+\/kube-apiserver/.test(subject)));

const is =
  (wanted: string) =>
  ({ kind }: Finding): boolean =>
    kind === wanted;

/** In order: an effect takes the first rule for which it has a cause. */
const RULES: Rule[] = [
  {
    effects: ['leader-election-lost'],
    isCause: is('storage-stall'),
    seconds: 15,
    sharesSubject: true,
    inference: 'Its requests were among those that hung in the stall.',
  },
  {
    effects: ['leader-election-lost'],
    isCause: is('storage-stall'),
    seconds: 15,
    inference: 'It came during the stall, which is the likely cause.',
  },
  {
    effects: ['leader-election-lost'],
    isCause: is('apiserver-unreachable'),
    seconds: 15,
    inference: 'The API server could not be reached at the time.',
  },
  {
    effects: ['apiserver-unreachable'],
    isCause: isApiExit,
    seconds: 120,
    inference: "The API server's exit just before is the cause.",
  },
  {
    effects: ['apiserver-exit'],
    isCause: is('storage-stall'),
    seconds: 60,
    inference: 'It came right after the stall, which is the likely cause.',
  },
  {
    effects: EXITS,
    isCause: is('leader-election-lost'),
    seconds: 90,
    sharesSubject: true,
    inference: 'It exited because it lost its lease.',
  },
  {
    effects: EXITS,
    isCause: is('apiserver-unreachable'),
    seconds: 30,
    sharesSubject: true,
    inference: 'Its last run exited because it could not reach the API server.',
  },
  ...LOG_RULES,
  {
    effects: EXITS,
    isCause: is('apiserver-exit'),
    seconds: 15,
    inference: 'It exited with the API server, which is the likely cause.',
  },
  {
    effects: EXITS,
    isCause: is('storage-stall'),
    seconds: 30,
    inference: 'It exited during the stall, which is the likely cause.',
  },
];

const leadsTo = (cause: Finding, effect: Finding): boolean =>
  cause === effect || effect.causedBy.some((each) => leadsTo(cause, each));

function link(findings: readonly Finding[], rule: Rule): void {
  const { effects, isCause, seconds, leadSeconds = 0, sharesSubject, inference } = rule;
  const keysOf = rule.keysOf ?? (({ subjects }: Finding): string[] => (sharesSubject ? subjects : ['']));
  // Where time is all that links them, a line with no time cannot be set beside one that has.
  const isByTime = !rule.keysOf && !sharesSubject && seconds < Infinity;
  const filed = findings.filter(isCause).flatMap((cause) => keysOf(cause).map((key) => ({ key, cause })));
  const causes = new Map(
    groupsBy(filed, ({ key }) => key).map((group) => [group[0]?.key, new Periods(group.map(({ cause }) => cause))]),
  );
  for (const effect of findings.filter(({ kind, causedBy }) => effects.includes(kind) && causedBy.length === 0)) {
    if (rule.isEffect?.(effect) === false) continue;
    const [cause] = keysOf(effect)
      .flatMap(
        (key) =>
          causes
            .get(key)
            ?.findLast(
              effect.start - seconds * 1000,
              effect.end + leadSeconds * 1000 + SKEW_MS,
              (each) => !(isByTime && !each.isUndated !== !effect.isUndated) && !leadsTo(effect, each),
            ) ?? [],
      )
      .sort((a, b) => b.start - a.start);
    if (!cause) continue;
    effect.causedBy.push(cause);
    effect.inferred.push(inference);
  }
}

export function explain(findings: readonly Finding[]): Finding[] {
  for (const rule of RULES) link(findings, rule);
  const effects = new Map<Finding, Finding[]>(findings.map((each) => [each, []]));
  for (const each of findings) {
    if (each.causedBy[0]) effects.get(each.causedBy[0])?.push(each);
    // A cause is as grave as the worst that came of it.
    for (let cause = each.causedBy[0]; cause && rank(cause) > rank(each); cause = cause.causedBy[0])
      cause.severity = each.severity;
  }
  const family = (finding: Finding): Finding[] => [
    finding,
    ...(effects.get(finding) ?? []).sort((a, b) => rank(a) - rank(b) || a.start - b.start).flatMap(family),
  ];
  const trees = findings
    .filter(({ causedBy }) => causedBy.length === 0)
    .map((root) => ({ root, members: family(root) }));
  return trees
    .sort((a, b) => rank(a.root) - rank(b.root) || b.members.length - a.members.length || a.root.start - b.root.start)
    .flatMap(({ members }) => members);
}
