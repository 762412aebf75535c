import type { ObjectReference, Pod } from '../api/generated/core-v1.ts';
import { quote } from '../api/go-format.ts';
import { formatDuration } from '../api/time.ts';
import type { Clock } from '../base/clock.ts';
import { messageOf } from '../base/log.ts';
import type { EventRecorder } from '../client/event-recorder.ts';
import { type Image, type NodeRuntime, RuntimeError } from '../runtime/runtime.ts';
import { describePod } from './container-status.ts';
import type { Action, Member, Setback } from './life-cycle.ts';

const LISTS = {
  init: 'initContainers',
  sidecar: 'initContainers',
  main: 'containers',
  ephemeral: 'ephemeralContainers',
};

export interface ActionParts {
  runtime: NodeRuntime;
  events: EventRecorder;
  clock: Clock;
  pod: Pod;
  reference: ObjectReference;
  setbacks: Map<string, Setback>;
}

const subjectOf = ({ reference }: ActionParts, { role, container }: Member): ObjectReference => ({
  ...reference,
  fieldPath: `spec.${LISTS[role]}{${container.name}}`,
});

/** Undefined if the image is absent and may not be pulled. */
async function obtainImage(parts: ActionParts, member: Member): Promise<Image | undefined> {
  const { runtime, events, clock, pod } = parts;
  const { image: name = '', imagePullPolicy } = member.container;
  const subject = subjectOf(parts, member);
  const present = imagePullPolicy === 'Always' ? undefined : await runtime.findImage(member.container, pod);
  if (present) events.normal(subject, 'Pulled', `Container image ${quote(name)} already present on machine`);
  if (present || imagePullPolicy === 'Never') return present;

  events.normal(subject, 'Pulling', `Pulling image ${quote(name)}`);
  const began = clock.now();
  try {
    const image = await runtime.pullImage(member.container, pod);
    const took = formatDuration(clock.now() - began);
    const details = `in ${took} (${took} including waiting). Image size: ${image.bytes} bytes.`;
    events.normal(subject, 'Pulled', `Successfully pulled image ${quote(name)} ${details}`);
    return image;
  } catch (error) {
    events.warning(subject, 'Failed', `Failed to pull image ${quote(name)}: ${messageOf(error)}`);
    throw error;
  }
}

async function start(parts: ActionParts, { member, restartCount, streak }: Action & { type: 'start' }): Promise<void> {
  const { runtime, events, clock, pod, setbacks } = parts;
  const { container } = member;
  const subject = subjectOf(parts, member);
  let reason = 'ErrImagePull';
  try {
    const image = await obtainImage(parts, member);
    reason = image ? 'RunContainerError' : 'ErrImageNeverPull';
    if (!image) throw new Error(`Container image "${container.image}" is not present with pull policy of Never`);
    await runtime.startContainer(pod, { container, image, restartCount, streak });
    setbacks.delete(container.name);
    events.normal(subject, 'Created', `Created container: ${container.name}`);
    events.normal(subject, 'Started', `Started container ${container.name}`);
  } catch (error) {
    const message = messageOf(error);
    if (error instanceof RuntimeError) reason = error.reason;
    setbacks.set(container.name, { reason, message, count: (member.setback?.count ?? 0) + 1, at: clock.now() });
    events.warning(subject, 'Failed', `Error: ${reason.includes('Image') ? reason : message}`);
  }
}

/** Carries out one action of a plan, with the Events that a kubelet gives for it. */
export async function perform(parts: ActionParts, action: Action): Promise<void> {
  const { runtime, events, pod, reference } = parts;
  const { uid = '', deletionGracePeriodSeconds } = pod.metadata;
  switch (action.type) {
    case 'createSandbox':
      return runtime.createSandbox(pod).catch((error) => {
        events.warning(reference, 'FailedCreatePodSandBox', `Failed to create pod sandbox: ${messageOf(error)}`);
        throw error;
      });
    case 'stopSandbox':
      return runtime.stopSandbox(uid);
    case 'start':
      return start(parts, action);
    case 'stop': {
      events.normal(subjectOf(parts, action.member), 'Killing', action.message);
      const grace = Number(deletionGracePeriodSeconds ?? pod.spec.terminationGracePeriodSeconds ?? 30);
      return runtime.stopContainer(uid, action.member.container.name, grace);
    }
  }
}

export function announceBackOff(parts: ActionParts, member: Member): void {
  const message = `Back-off restarting failed container ${member.container.name} in pod ${describePod(parts.pod)}`;
  parts.events.warning(subjectOf(parts, member), 'BackOff', message);
}
