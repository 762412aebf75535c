// Carries out the actions of a plan, with the Events that a kubelet gives for them.
import type { Pod } from '../api/generated/core-v1.ts';
import { quote } from '../api/go-format.ts';
import { formatDuration } from '../api/time.ts';
import { messageOf } from '../base/log.ts';
import { describePod } from '../rules/containers.ts';
import { isImageName } from '../rules/image-name.ts';
import { type Image, RuntimeError } from '../runtime/runtime.ts';
import { checkHostname, checkUser } from './container-checks.ts';
import { loginsFor } from './inputs/pull-secrets.ts';
import type { Action, Member, PodState } from './life-cycle.ts';
import { type ManagedPod, subjectOf } from './managed-pod.ts';
import { runHook } from './probes/hooks.ts';
import { missingSecretAdvice, SIMULATED } from './simulation/advice.ts';

/** A container always has this long between being asked to stop and being killed. */
export const MIN_GRACE_SECONDS = 2;
const EVICTION_GRACE_SECONDS = 1;
const POST_START_SECONDS = 86_400;

async function hook(
  managed: ManagedPod,
  { pod, sandbox }: PodState,
  member: Member,
  name: 'PostStart' | 'PreStop',
  seconds: number,
): Promise<boolean> {
  const { runtime, context } = managed.node;
  const { container } = member;
  const handler = container.lifecycle?.[name === 'PreStop' ? 'preStop' : 'postStart'];
  if (!handler || !runtime.live || runtime.simulates?.(container)) return true;
  const subject = {
    live: runtime.live,
    uid: pod.metadata.uid ?? '',
    address: sandbox?.address ?? '',
    container,
    kubeletVersion: context.release.version,
  };
  const succeeded = await runHook(subject, handler, seconds, context.signal);
  if (!succeeded) context.events.warning(subjectOf(pod, member), `Failed${name}Hook`, `${name}Hook failed`);
  return succeeded;
}

async function pull(managed: ManagedPod, pod: Pod, member: Member): Promise<Image> {
  const { runtime, context } = managed.node;
  const { events, clock } = context;
  const subject = subjectOf(pod, member);
  const { image: name = '' } = member.container;
  const { logins, missing } = await loginsFor(pod, name, managed.references.lookUp);
  if (missing.length > 0) {
    const message = `Unable to retrieve some image pull secrets (${missing.join(', ')}); attempting to pull the image may not succeed.`;
    events.warning(subjectOf(pod), 'FailedToRetrieveImagePullSecret', message);
  }
  events.normal(subject, 'Pulling', `Pulling image ${quote(name)}`);
  const began = clock.now();
  managed.work = new AbortController();
  try {
    const image = await runtime.pullImage(member.container, pod, logins, managed.work.signal);
    const took = formatDuration(clock.now() - began);
    events.normal(
      subject,
      'Pulled',
      `Successfully pulled image ${quote(name)} in ${took} (${took} including waiting). Image size: ${image.bytes} bytes.`,
    );
    return image;
  } catch (error) {
    events.warning(subject, 'Failed', `Failed to pull image ${quote(name)}: ${messageOf(error)}`);
    throw error instanceof RuntimeError ? error : new RuntimeError('ErrImagePull', messageOf(error));
  } finally {
    managed.work = undefined;
  }
}

async function obtainImage(managed: ManagedPod, pod: Pod, member: Member): Promise<Image> {
  const { runtime, context } = managed.node;
  const subject = subjectOf(pod, member);
  const { image: name = '', imagePullPolicy } = member.container;
  const refuse = (event: string, reason: string, message: string): never => {
    context.events.warning(subject, event, message);
    throw new RuntimeError(reason, message);
  };
  if (!isImageName(name))
    refuse(
      'InspectFailed',
      'InvalidImageName',
      `Failed to apply default image tag ${quote(name)}: couldn't parse image name ${quote(name)}: invalid reference format`,
    );
  if (imagePullPolicy === 'Always') return pull(managed, pod, member);
  const present = await runtime.findImage(member.container, pod);
  if (present) context.events.normal(subject, 'Pulled', `Container image ${quote(name)} already present on machine`);
  if (present || imagePullPolicy !== 'Never') return present ?? pull(managed, pod, member);
  return refuse(
    'ErrImageNeverPull',
    'ErrImageNeverPull',
    `Container image ${quote(name)} is not present with pull policy of Never`,
  );
}

async function stop(
  managed: ManagedPod,
  state: PodState,
  { member, message, graceSeconds }: Omit<Action & { type: 'stop' }, 'type'>,
): Promise<void> {
  const { runtime, context } = managed.node;
  const { metadata, spec } = state.pod;
  context.events.normal(subjectOf(state.pod, member), 'Killing', message);
  const given = metadata.deletionGracePeriodSeconds ?? graceSeconds ?? spec.terminationGracePeriodSeconds ?? 30;
  const grace = state.eviction ? EVICTION_GRACE_SECONDS : Number(given);
  const began = Date.now();
  if (grace > 0) await hook(managed, state, member, 'PreStop', grace);
  const left = Math.max(MIN_GRACE_SECONDS, grace - Math.floor((Date.now() - began) / 1000));
  await runtime.stopContainer(metadata.uid ?? '', member.container.name, left);
}

async function start(
  managed: ManagedPod,
  state: PodState,
  { member, restartCount, streak }: Action & { type: 'start' },
): Promise<void> {
  const { runtime, context } = managed.node;
  const { events, clock } = context;
  const { pod, sandbox } = state;
  const { container } = member;
  const subject = subjectOf(pod, member);
  let reason = 'ImageInspectError';
  try {
    const image = await obtainImage(managed, pod, member);
    reason = 'CreateContainerConfigError';
    const runOptions = await managed.setup.runOptionsOf(pod, sandbox?.address, container, restartCount);
    checkUser(pod, container);
    reason = 'RunContainerError';
    const problem = await runtime.startContainer(pod, { container, image, restartCount, streak }, runOptions);
    managed.startFailures.delete(container.name);
    events.normal(subject, 'Created', `Created container: ${container.name}`);
    if (problem) return events.warning(subject, 'Failed', `Error: ${problem}`);
    events.normal(subject, 'Started', `Started container ${container.name}`);
  } catch (error) {
    const message = messageOf(error);
    if (error instanceof RuntimeError) reason = error.reason;
    const count = (member.startFailure?.count ?? 0) + 1;
    managed.startFailures.set(container.name, { reason, message, count, at: clock.now(), image: container.image });
    const advice = count === 1 && missingSecretAdvice(runtime, message);
    if (advice) events.normal(subject, SIMULATED, `${message} (${advice})`);
    return events.warning(subject, 'Failed', `Error: ${reason.includes('Image') ? reason : message}`);
  }
  if (!(await hook(managed, state, member, 'PostStart', POST_START_SECONDS)))
    await stop(managed, state, { member, message: 'FailedPostStartHook' });
}

async function createSandbox(managed: ManagedPod, { pod, sandbox }: PodState): Promise<void> {
  const { runtime, context, network } = managed.node;
  const subject = subjectOf(pod);
  if (sandbox)
    context.events.normal(subject, 'SandboxChanged', 'Pod sandbox changed, it will be killed and re-created.');
  try {
    checkHostname(pod);
    await runtime.createSandbox(pod, network?.resolver(pod));
  } catch (error) {
    context.events.warning(subject, 'FailedCreatePodSandBox', `Failed to create pod sandbox: ${messageOf(error)}`);
    throw error;
  }
}

export async function perform(managed: ManagedPod, state: PodState, action: Action): Promise<void> {
  const { runtime } = managed.node;
  const { pod } = state;
  switch (action.type) {
    case 'createSandbox':
      return createSandbox(managed, state);
    case 'stopSandbox':
      return runtime.stopSandbox(pod.metadata.uid ?? '');
    case 'start':
      return start(managed, state, action);
    case 'stop':
      return stop(managed, state, action);
  }
}

/** A pull that failed shows as that for a moment, and then as waiting for the next. */
export function announceBackOff(managed: ManagedPod, pod: Pod, member: Member): void {
  const { events } = managed.node.context;
  const subject = subjectOf(pod, member);
  const { container, startFailure } = member;
  if (!startFailure) {
    events.warning(
      subject,
      'BackOff',
      `Back-off restarting failed container ${container.name} in pod ${describePod(pod)}`,
    );
    return;
  }
  const notice = `Back-off pulling image ${quote(container.image ?? '')}`;
  managed.startFailures.set(container.name, {
    ...startFailure,
    reason: 'ImagePullBackOff',
    message: `${notice}: ErrImagePull: ${startFailure.message}`,
  });
  events.normal(subject, 'BackOff', notice);
  events.warning(subject, 'Failed', 'Error: ImagePullBackOff');
}
