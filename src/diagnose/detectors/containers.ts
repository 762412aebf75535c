import type { Job } from '../../api/generated/batch-v1.ts';
import type { ContainerStatus, Pod } from '../../api/generated/core-v1.ts';
import { keyOf } from '../../api/object.ts';
import { isSimulatedContainer } from '../../rules/simulated-pods.ts';
import { type Finding, plural } from '../finding.ts';
import type { Report } from '../objects/events.ts';
import type { Inventory } from '../objects/inventory.ts';
import { createdAt, type Item, MINUTE, timeOf } from '../objects/item.ts';
import { logAdvice, STAGED } from '../objects/stuck/exits.ts';
import { isMadeGood } from '../objects/stuck/rollouts.ts';
import type { Fault, Verdict } from '../objects/verdict.ts';
import { containersAt, holderOf, specPathOf } from '../objects/workloads.ts';
import { subjectOf } from '../sourced-object.ts';
import { checkNodeRestarts } from './node-restarts.ts';

const CANNOT_PULL = /^(ErrImage\w+|ImagePullBackOff|InvalidImageName)$/;
const CANNOT_CREATE = /^(CreateContainer(Config)?Error|RunContainerError)$/;
/** Events that repeat are held back, so the last may be this much older than the exit that it led to. */
const EVENT_LAG_MS = 10 * MINUTE;
const LONG_AGO_MS = 60 * MINUTE;

/** What gives the API server's pod away, whatever it is called. */
export const isApiServer = ({ metadata }: Pod): boolean =>
  metadata.labels?.component === 'kube-apiserver' || !!metadata.name?.startsWith('kube-apiserver');

/** The probe for which a kubelet ended the container's last run, and the Event that says most about it. */
function killingProbe(
  inventory: Inventory,
  pod: Item<Pod>,
  status: ContainerStatus,
): { probe: string; event: Report } | undefined {
  const exit = status.state.terminated ?? status.lastState.terminated;
  const events = inventory.events
    .about(pod)
    .filter(
      ({ about, last }) =>
        (about.fieldPath?.endsWith(`{${status.name}}`) ?? true) &&
        (!last || last >= timeOf(exit?.finishedAt) - EVENT_LAG_MS),
    );
  for (const probe of exit ? ['liveness', 'startup'] : []) {
    const kill = events.findLast(({ message }) => message.includes(`${status.name} failed ${probe} probe`));
    const failure = events.findLast(({ message }) => message.toLowerCase().startsWith(`${probe} probe failed`));
    const wasSignalled = exit?.exitCode === 137 || exit?.exitCode === 143;
    const event = kill ? (failure ?? kill) : wasSignalled && (failure?.count ?? 0) >= 3 ? failure : undefined;
    if (event) return { probe, event };
  }
  return undefined;
}

/** An exit that matters no more: its Job succeeded in the end, or a running cluster shows it well for an hour since. */
function isBygone(inventory: Inventory, pod: Item<Pod>, { ready }: ContainerStatus, time: number): boolean {
  const [owner] = inventory.ownersOf(pod);
  if (owner?.object.kind === 'Job' && specPathOf(owner.object) && isMadeGood(inventory, owner as Item<Job>))
    return true;
  if (pod.object.status.phase === 'Succeeded') return true;
  return ready && !!pod.coverage && inventory.times.lasted(pod, time, LONG_AGO_MS) === 'yes';
}

function startError(
  reason: string,
  message: string,
  image: string | undefined,
  at: string | undefined,
): Omit<Fault, 'kind'> {
  if (!CANNOT_PULL.test(reason))
    return {
      says: `could not start: ${message}`,
      advice: /deadline exceeded/.test(message)
        ? 'The runtime was too slow to answer: look for an overloaded node.'
        : "Check the container's image, command and references.",
    };
  return {
    key: image,
    field: at && `${at}.image`,
    says: `could not start: ${image && !message.includes(image) ? `${image}: ` : ''}${message}`,
    advice: /unauthorized|denied|401|403|credentials/i.test(message)
      ? "Check the image's name, and give the pod a pull secret for its registry."
      : "Check the image's name and tag, and that the node can reach its registry and may pull from it.",
  };
}

function checkContainer(verdict: Verdict, pod: Item<Pod>, status: ContainerStatus, restart?: Finding): void {
  const { inventory } = verdict;
  const { metadata, spec } = pod.object;
  const { name, state, lastState, restartCount } = status;
  const exit = state.terminated ?? lastState.terminated;
  const { reason: waiting = '', message: why } = state.waiting ?? {};
  const cannotStart = CANNOT_PULL.test(waiting) || CANNOT_CREATE.test(waiting);
  const isLooping = waiting === 'CrashLoopBackOff';
  if (
    !cannotStart &&
    !isLooping &&
    (!exit || (restartCount === 0 && exit.exitCode === 0 && exit.reason !== 'OOMKilled'))
  )
    return;

  const holder = holderOf(inventory, pod);
  const place = containersAt(spec).find(({ container }) => container.name === name);
  const at = place && `${specPathOf(holder.object)}.${place.at}`;
  const since = timeOf(exit?.finishedAt) || timeOf(pod.object.status.startTime) || createdAt(pod);
  const ending = exit ? `exit code ${exit.exitCode} (${exit.reason})` : 'no exit on record';
  const facts = `${name}: ${waiting && `${waiting}, `}${ending}${exit ? ` at ${exit.finishedAt}` : ''}, restartCount ${restartCount}`;
  const isPast = isBygone(inventory, pod, status, since);
  const report = (kind: string, severity: Finding['severity'], fault: Omit<Fault, 'kind'>): Finding =>
    verdict.report(pod, {
      kind,
      severity: isPast ? 'info' : severity,
      who: `Container ${name} of ${holder === pod ? keyOf(metadata) : subjectOf(holder.object)}`,
      message: facts,
      near: exit?.finishedAt ?? waiting,
      since,
      ...fault,
      // Replicas that end alike have one fault, unless each has last words of its own to be judged by.
      key: `${name} ${fault.key ?? `${exit?.exitCode} ${exit?.message}`}`,
    });

  const mayBeProbe = exit?.exitCode === 137 && exit.reason !== 'OOMKilled' && place?.container.livenessProbe;
  const isStaged =
    isSimulatedContainer(status) && /^(OOMKilled|Error|StartError)$/.test(exit?.reason ?? '') && !mayBeProbe;
  const staged = isStaged ? `${STAGED} ` : '';
  let cause: Finding | undefined;
  if (exit?.reason === 'OOMKilled') {
    const limit = place?.container.resources.limits?.memory ?? spec.resources?.limits?.memory;
    cause = report('oom-killed', 'critical', {
      field: limit && at && `${at}.resources.limits.memory`,
      says: `was killed for lack of memory, ${limit ? `at its limit of ${limit}` : 'with no limit set'}`,
      advice: limit
        ? `${staged}${isStaged ? 'For a real one, raise' : 'Raise'} the limit, or find what uses the memory.`
        : staged || 'Give the node more memory, or set requests and limits so that it is shared out.',
      inferred: limit || isStaged ? [] : ['The node itself ran out of memory.'],
    });
  }
  if (cannotStart || exit?.reason === 'StartError' || exit?.reason === 'ContainerCannotRun') {
    // A back-off does not always say why the pull failed.
    const pull = CANNOT_PULL.test(waiting)
      ? inventory.events
          .about(pod)
          .findLast((each) => each.message.startsWith(`Failed to pull image "${place?.container.image}"`))
      : undefined;
    const message =
      (pull?.message ?? (cannotStart ? why : exit?.message))?.trim() ?? (waiting || 'no reason was given');
    const fault = startError(waiting, message, place?.container.image, at);
    if (!cannotStart) fault.advice = staged || fault.advice;
    else if (/^(ErrImagePull|ImagePullBackOff)$/.test(waiting) && inventory.isSimulated())
      fault.advice += ' A simulated pull fails only if a simulate rule or a coracle/ annotation says so.';
    const finding = report('start-error', 'critical', { key: '', ...fault, message: `${facts}: ${message}` });
    cause ??= finding;
  }
  const killing = cause || isApiServer(pod.object) ? undefined : killingProbe(inventory, pod, status);
  if (killing) {
    const { probe, event } = killing;
    cause = report('probe-kill', 'warning', {
      key: probe,
      field: at && `${at}.${probe}Probe`,
      says: `was killed by its ${probe} probe, with ${plural(restartCount, 'restart')}: ${event.message.replace(/^\w+ probe failed: /, '')}`,
      advice:
        "Check the probe's port and path. If the program is only slow, raise timeoutSeconds or failureThreshold, or add a startupProbe.",
      message: event.message,
      source: event.item,
      near: undefined,
    });
  }
  const advice = `${killing ? '' : staged}${logAdvice(pod.object, status)}`;
  if (isLooping) {
    const says = `is in a crash loop after ${plural(restartCount, 'restart')}, the last with ${ending}`;
    // Replicas in one crash loop are caught at different points of it.
    const explains = exit?.message
      ? []
      : [`container-restart ${name}: ${ending}`, `container-failed ${name}: ${ending}`];
    report('crash-loop', 'critical', { says, advice, causedBy: cause, explains });
    return;
  }
  // The pod's deletion, or its node, has ended it.
  if (cause || !exit || (state.terminated && (metadata.deletionTimestamp || pod.object.status.reason))) return;
  const kind = isApiServer(pod.object) ? 'apiserver-exit' : restartCount > 0 ? 'container-restart' : 'container-failed';
  report(kind, exit.exitCode === 0 ? 'info' : 'warning', {
    // A past restart is each pod's own, unless there is a workload to tell it of.
    key: holder === pod && restartCount > 0 ? metadata.name : undefined,
    says:
      restartCount > 0
        ? `has had ${plural(restartCount, 'restart')}, the last after ${ending}`
        : `ended with ${ending}`,
    advice,
    causedBy: state.terminated ? undefined : restart,
    inferred: mayBeProbe ? ['It was killed, perhaps for failing its liveness probe: its Events would say.'] : [],
  });
}

export function checkContainers(verdict: Verdict): void {
  const all = verdict.inventory.all('v1', 'Pod').flatMap((pod) => {
    const { initContainerStatuses = [], containerStatuses = [] } = pod.object.status;
    return [...initContainerStatuses, ...containerStatuses].map((status) => ({ pod, status }));
  });
  const restarts = checkNodeRestarts(verdict, all);
  // Crash loops come first, so that the restarts of other replicas can join them.
  const isLooping = ({ status }: (typeof all)[number]): boolean => status.state.waiting?.reason === 'CrashLoopBackOff';
  for (const { pod, status } of [...all.filter(isLooping), ...all.filter((each) => !isLooping(each))])
    checkContainer(verdict, pod, status, restarts.get(status));
}
