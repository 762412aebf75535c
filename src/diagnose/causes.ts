// Links effects to their causes, by subject and by time, and puts the root causes first.
import { type Finding, SEVERITIES } from './finding.ts';

const EXITS = ['crash-loop', 'container-restart', 'container-failed'];
const rank = ({ severity }: Finding): number => SEVERITIES.indexOf(severity);

const shares = (a: Finding, b: Finding): boolean => a.subjects.some((subject) => b.subjects.includes(subject));
/** Whether the effect overlaps the cause, or begins within so many seconds after it. Clocks may differ a little. */
const follows = (effect: Finding, cause: Finding, seconds: number): boolean =>
  effect.end >= cause.start - 2000 && effect.start <= cause.end + seconds * 1000;
const isApiExit = ({ kind, subjects }: Finding): boolean =>
  kind === 'apiserver-exit' ||
  (kind !== 'apiserver-unreachable' && subjects.some((subject) => /^Pod [^/]+\/kube-apiserver/.test(subject)));

/** In order: an effect takes the first rule for which it has a cause. */
const RULES: [effects: string[], holds: (effect: Finding, cause: Finding) => boolean, inference: string][] = [
  [
    ['leader-election-lost'],
    (effect, cause) => cause.kind === 'storage-stall' && shares(effect, cause) && follows(effect, cause, 15),
    'Its requests were among those that hung in the stall.',
  ],
  [
    ['leader-election-lost'],
    (effect, cause) => cause.kind === 'storage-stall' && follows(effect, cause, 15),
    'It came during the stall, which is the likely cause.',
  ],
  [
    ['leader-election-lost'],
    (effect, cause) => cause.kind === 'apiserver-unreachable' && follows(effect, cause, 15),
    'The API server could not be reached at the time.',
  ],
  [
    ['apiserver-unreachable'],
    (effect, cause) => isApiExit(cause) && follows(effect, cause, 120),
    "The API server's exit just before is the cause.",
  ],
  [
    ['apiserver-exit'],
    (effect, cause) => cause.kind === 'storage-stall' && follows(effect, cause, 60),
    'It came right after the stall, which is the likely cause.',
  ],
  [
    EXITS,
    (effect, cause) => cause.kind === 'leader-election-lost' && shares(effect, cause) && follows(effect, cause, 90),
    'It exited because it lost its lease.',
  ],
  [
    EXITS,
    (effect, cause) => cause.kind === 'apiserver-unreachable' && shares(effect, cause) && follows(effect, cause, 30),
    'Its last run exited because it could not reach the API server.',
  ],
  [
    EXITS,
    (effect, cause) => cause.kind === 'apiserver-exit' && follows(effect, cause, 15),
    'It exited with the API server, which is the likely cause.',
  ],
  [
    EXITS,
    (effect, cause) => cause.kind === 'storage-stall' && follows(effect, cause, 30),
    'It exited during the stall, which is the likely cause.',
  ],
];

const leadsTo = (cause: Finding, effect: Finding): boolean =>
  cause === effect || effect.causedBy.some((each) => leadsTo(cause, each));

export function explain(findings: readonly Finding[]): Finding[] {
  const suspects = findings.filter(
    (each) => isApiExit(each) || ['storage-stall', 'apiserver-unreachable', 'leader-election-lost'].includes(each.kind),
  );
  for (const [effects, holds, inference] of RULES) {
    for (const effect of findings.filter(({ kind, causedBy }) => effects.includes(kind) && causedBy.length === 0)) {
      const cause = suspects.findLast((each) => holds(effect, each) && !leadsTo(effect, each));
      if (cause && effect.causedBy.push(cause)) effect.inferred.push(inference);
    }
  }
  const effects = new Map<Finding, Finding[]>(findings.map((each) => [each, []]));
  for (const each of findings) if (each.causedBy[0]) effects.get(each.causedBy[0])?.push(each);
  const family = (finding: Finding): Finding[] => [
    finding,
    ...(effects.get(finding) ?? []).sort((a, b) => rank(a) - rank(b) || a.start - b.start).flatMap(family),
  ];
  // A cause is as grave as the worst that came of it.
  for (const each of findings) each.severity = SEVERITIES[Math.min(...family(each).map(rank))] ?? each.severity;
  const trees = findings
    .filter(({ causedBy }) => causedBy.length === 0)
    .map((root) => ({ root, members: family(root) }));
  return trees
    .sort((a, b) => rank(a.root) - rank(b.root) || b.members.length - a.members.length || a.root.start - b.root.start)
    .flatMap(({ members }) => members);
}
