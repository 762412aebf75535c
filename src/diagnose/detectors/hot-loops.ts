import { type Finding, groupsBy } from '../finding.ts';
import type { Rewrites } from '../logs/rewrites.ts';
import { type SourcedObject, subjectOf } from '../sourced-object.ts';

/** This many versions of one object in the dumps, or this many generations at this pace, are a loop. */
const MANY_VERSIONS = 20;
const MANY_GENERATIONS = 200;
const SLOWEST_MS = 10_000;
const RESTLESS = [
  'Lease',
  'Event',
  'Node',
  'EndpointSlice',
  'Endpoints',
  'Deployment',
  'ReplicaSet',
  'Job',
  'DaemonSet',
  'StatefulSet',
];

const LOOP = {
  kind: 'hot-loop',
  severity: 'warning',
  advice:
    'Write only when something differs, keep timestamps out of what is compared, and check that no two controllers own one field.',
} as const;

const loop = (fields: Pick<Finding, 'subjects' | 'start' | 'end' | 'seen' | 'evidence'>): Finding => ({
  ...LOOP,
  ...fields,
  causedBy: [],
  inferred: ['A controller is reacting to its own writes, or two are undoing each other.'],
});

function inVersions(versions: SourcedObject[], newest: number): Finding[] {
  const { object, cite } = versions.at(-1) as SourcedObject;
  const { creationTimestamp, generation = 0, managedFields } = object.metadata;
  const created = Date.parse(creationTimestamp ?? '') || newest;
  const written =
    (Array.isArray(managedFields) ? managedFields : []).reduce(
      (latest, entry) => Math.max(latest, Date.parse(entry?.time ?? '') || 0),
      0,
    ) || newest;
  const common = { subjects: [subjectOf(object)], start: created, end: Math.max(created, written) };
  const count = new Set(versions.map((each) => each.object.metadata.resourceVersion)).size;
  if (count >= MANY_VERSIONS && !RESTLESS.includes(object.kind))
    return [
      loop({
        ...common,
        seen: `${subjectOf(object)} was seen in ${count} versions.`,
        evidence: [cite(`resourceVersion: ${object.metadata.resourceVersion}`)],
      }),
    ];
  if (!(generation >= MANY_GENERATIONS) || (written - created) / Number(generation) > SLOWEST_MS) return [];
  const seen = `${subjectOf(object)} reached generation ${generation} within ${Math.ceil((written - created + 1) / 60_000)} min.`;
  return [loop({ ...common, seen, evidence: [cite(`generation: ${generation}`)] })];
}

export function hotLoopFindings(rewrites: readonly Rewrites[], objects: readonly SourcedObject[]): Finding[] {
  const newest = objects.reduce(
    (most, { object }) => Math.max(most, Date.parse(object.metadata.creationTimestamp ?? '') || 0),
    0,
  );
  const logged = rewrites.map(({ count, first, last, examples }) => {
    const { subject = '', type } = examples[0] ?? {};
    const seen = `${subject} had ${count} ${type === 'conflict' ? 'conflicting writes' : 'writes'} in ${Math.ceil((last - first) / 1000)} s.`;
    return loop({
      subjects: [subject],
      start: first,
      end: last,
      seen,
      evidence: examples.map(({ evidence }) => evidence),
    });
  });
  return [
    ...logged,
    ...groupsBy(objects, ({ object }) => subjectOf(object)).flatMap((versions) => inVersions(versions, newest)),
  ];
}
