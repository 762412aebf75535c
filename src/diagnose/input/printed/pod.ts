// A pod, from its description. What it refers to is left out, since a description shows only a part of that.
import type { JsonObject } from '../../../base/json.ts';
import { lastMessage, type Outline, type Row, rowsOf, timestampOf } from './outline.ts';

function stateOf(state: Outline | undefined): JsonObject {
  const { Reason: reason, Message: message, Started, Finished, 'Exit Code': exitCode } = state?.map ?? {};
  const startedAt = timestampOf(Started);
  if (state?.value === 'Running') return { running: { startedAt } };
  if (state?.value === 'Waiting') return { waiting: { reason, message } };
  if (state?.value !== 'Terminated') return {};
  return {
    terminated: { reason, message, exitCode: Number(exitCode) || 0, startedAt, finishedAt: timestampOf(Finished) },
  };
}

const resourcesOf = (holder: Outline): JsonObject => ({
  limits: holder.field('Limits')?.map,
  requests: holder.field('Requests')?.map,
});

/** Only its timing, which says how long the container may take. */
function probeOf(text: string | undefined): JsonObject | undefined {
  const [, delay, period, failures] =
    / delay=(\d{1,9})s \S+ period=(\d{1,9})s \S+ \S*failure\w*=(\d{1,9})/.exec(text ?? '') ?? [];
  return delay
    ? { initialDelaySeconds: Number(delay), periodSeconds: Number(period), failureThreshold: Number(failures) }
    : undefined;
}

const containerOf = (container: Outline): JsonObject => ({
  name: container.key,
  image: container.get('Image'),
  resources: resourcesOf(container),
  livenessProbe: probeOf(container.get('Liveness')),
  readinessProbe: probeOf(container.get('Readiness')),
  startupProbe: probeOf(container.get('Startup')),
});

/** kubectl leaves out why a container waits, which the Events say. */
function statusOf(container: Outline, events: readonly Row[]): JsonObject[] {
  if (!container.field('State')) return [];
  const state = stateOf(container.field('State'));
  const waiting = state.waiting as { reason?: string; message?: string } | undefined;
  if (waiting && /Image/.test(waiting.reason ?? '')) {
    const own = events.filter(({ cells }) => cells.message?.includes(`"${container.get('Image')}"`));
    waiting.message ??= lastMessage(own, 'Failed') ?? own.at(-1)?.cells.message;
  } else if (waiting?.reason?.endsWith('Error'))
    waiting.message ??= lastMessage(events, 'Failed', /^Error: (?!\w+$)/)?.slice('Error: '.length);
  return [
    {
      name: container.key,
      image: container.get('Image'),
      state,
      lastState: stateOf(container.field('Last State')),
      ready: container.get('Ready') === 'True',
      restartCount: Number(container.get('Restart Count')) || 0,
    },
  ];
}

export function describedPod(pod: Outline, events: readonly Row[]): Record<'spec' | 'status', JsonObject> {
  const containers = pod.field('Containers')?.children ?? [];
  const initContainers = pod.field('Init Containers')?.children ?? [];
  const resources = pod.field('Resources');
  const phase = pod.get('Status')?.split(' ')[0];
  const unfit = lastMessage(events, 'FailedScheduling');
  const conditions = rowsOf(pod.field('Conditions')?.children ?? []).map(({ cells: { type, status } }) => ({
    type,
    status,
    ...(type === 'PodScheduled' && status === 'False' && unfit && { reason: 'Unschedulable', message: unfit }),
  }));
  return {
    spec: {
      nodeName: pod.get('Node')?.split('/')[0],
      nodeSelector: pod.field('Node-Selectors')?.pairs,
      resources: resources && resourcesOf(resources),
      containers: containers.map(containerOf),
      initContainers: initContainers.map(containerOf),
    },
    status: {
      phase: phase === 'Terminating' ? 'Running' : phase,
      reason: pod.get('Reason'),
      message: pod.get('Message'),
      startTime: timestampOf(pod.get('Start Time')),
      conditions,
      containerStatuses: containers.flatMap((each) => statusOf(each, events)),
      initContainerStatuses: initContainers.flatMap((each) => statusOf(each, events)),
    },
  };
}
