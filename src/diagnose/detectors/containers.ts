import type { ContainerStatus, Pod } from '../../api/generated/core-v1.ts';
import { keyOf } from '../../api/object.ts';
import { containersOf } from '../../rules/containers.ts';
import { type Finding, plural } from '../finding.ts';
import type { SourcedObject } from '../sourced-object.ts';

/** Secrets are hidden in this much of a message before it is shortened, so that none is cut in two. */
const MAX_READ = 16 << 10;
const CANNOT_START =
  /^(CreateContainer(Config)?Error|RunContainerError|ErrImage\w+|ImagePullBackOff|InvalidImageName)$/;
/** What gives the API server's pod away, whatever it is called. */
export const isApiServer = ({ metadata }: Pod): boolean =>
  metadata.labels?.component === 'kube-apiserver' || !!metadata.name?.startsWith('kube-apiserver');

function findingsOf(
  { object: pod, cite }: SourcedObject<Pod>,
  { name, state, lastState, restartCount }: ContainerStatus,
  redact: (text: string) => string,
): Finding[] {
  const exit = state.terminated ?? lastState.terminated;
  const { waiting } = state;
  const time =
    [exit?.finishedAt, pod.status.startTime, pod.metadata.creationTimestamp]
      .map((each) => Date.parse(each ?? ''))
      .find((each) => each > 0) ?? 0;
  const who = `Container ${name} of ${keyOf(pod.metadata)}`;
  const ending = exit ? `exit code ${exit.exitCode} (${exit.reason})` : 'no exit on record';
  const found = (
    kind: string,
    severity: Finding['severity'],
    seen: string,
    advice: string,
    causedBy: Finding[] = [],
  ): Finding => {
    const facts = `${name}: ${waiting ? `${waiting.reason}, ` : ''}${ending}${exit ? ` at ${exit.finishedAt}` : ''}, restartCount ${restartCount}`;
    const evidence = [cite(facts, exit?.finishedAt ?? waiting?.reason)];
    return {
      kind,
      severity,
      subjects: [`Pod ${keyOf(pod.metadata)}`],
      start: time,
      end: time,
      seen,
      advice,
      inferred: [],
      causedBy,
      evidence,
    };
  };

  const causes: Finding[] = [];
  if (exit?.reason === 'OOMKilled') {
    const limit =
      containersOf(pod).find((each) => each.name === name)?.resources.limits?.memory ??
      pod.spec.resources?.limits?.memory;
    const advice = limit
      ? 'Raise the limit, or find what uses the memory.'
      : 'Give the node more memory, or set requests and limits so that it is shared out.';
    const killed = found(
      'oom-killed',
      'critical',
      `${who} was killed for lack of memory, ${limit ? `at its limit of ${limit}` : 'with no limit set'}.`,
      advice,
    );
    causes.push({ ...killed, inferred: limit ? [] : ['The node itself ran out of memory.'] });
  }
  if (
    exit?.reason === 'StartError' ||
    exit?.reason === 'ContainerCannotRun' ||
    CANNOT_START.test(waiting?.reason ?? '')
  ) {
    const message =
      (CANNOT_START.test(waiting?.reason ?? '') ? waiting?.message : exit?.message)?.trim() ?? 'no reason was given';
    const advice = /deadline exceeded/.test(message)
      ? 'The runtime was too slow to answer: look for an overloaded node.'
      : "Check the container's image, command and references.";
    causes.push(
      found(
        'start-error',
        'critical',
        `${who} could not start: ${redact(message.slice(0, MAX_READ)).slice(0, 300)}`,
        advice,
      ),
    );
  }
  const previousLog = `kubectl logs --previous -n ${pod.metadata.namespace} ${pod.metadata.name} -c ${name}`;
  const advice = /^[-\w. ]+$/.test(previousLog)
    ? `See why with: ${previousLog}`
    : "Read the log of the container's last run.";
  if (waiting?.reason === 'CrashLoopBackOff')
    return [
      ...causes,
      found(
        'crash-loop',
        'critical',
        `${who} is in a crash loop after ${plural(restartCount, 'restart')}, the last with ${ending}.`,
        advice,
        [...causes],
      ),
    ];
  if (causes.length > 0 || !exit || (restartCount === 0 && exit.exitCode === 0)) return causes;
  const seen =
    restartCount > 0
      ? `${who} has had ${plural(restartCount, 'restart')}, the last after ${ending}.`
      : `${who} ended with ${ending}.`;
  return [
    found(
      isApiServer(pod) ? 'apiserver-exit' : restartCount > 0 ? 'container-restart' : 'container-failed',
      exit.exitCode === 0 ? 'info' : 'warning',
      seen,
      advice,
    ),
  ];
}

export function containerFindings(objects: readonly SourcedObject[], redact: (text: string) => string): Finding[] {
  const pods = objects.filter(
    ({ object }) => object.kind === 'Pod' && object.apiVersion === 'v1',
  ) as unknown as SourcedObject<Pod>[];
  // Of a pod that was dumped twice, the later dump counts.
  const latest = new Map(pods.map((each) => [`${keyOf(each.object.metadata)} ${each.object.metadata.uid}`, each]));
  return [...latest.values()].flatMap((sourced) => {
    const { initContainerStatuses = [], containerStatuses = [] } = sourced.object.status;
    return [...initContainerStatuses, ...containerStatuses].flatMap((status) => findingsOf(sourced, status, redact));
  });
}
