import type { Pod } from '../api/generated/core-v1.ts';
import type { LogOptions } from '../api/node-api.ts';
import { badRequest } from '../api/status.ts';
import type { LogLine, NodeRuntime, Run } from '../runtime/runtime.ts';
import { containerStatus } from './container-status.ts';
import { type Member, membersOf, type PodState } from './life-cycle.ts';

const WAITING: Record<string, string> = {
  ErrImagePull: "image can't be pulled",
  ImagePullBackOff: 'trying and failing to pull image',
};

/** A container that waits to be restarted has one log, which is both its latest and its previous one. */
function runToRead(pod: Pod, member: Member, previous = false): Run {
  const { waiting } = containerStatus(member, pod, false).state;
  const run = previous && !waiting ? member.run?.previous : member.run;
  if (run) return run;
  const subject = `container "${member.container.name}" in pod "${pod.metadata.name}"`;
  if (previous) throw badRequest(`previous terminated ${subject} not found`);
  const reason = waiting?.reason ?? '';
  throw badRequest(`${subject} is waiting to start: ${WAITING[reason] ?? reason}`);
}

async function* shown(lines: AsyncIterable<LogLine>, options: LogOptions): AsyncGenerator<Buffer> {
  const { since, timestamps, limitBytes = Infinity } = options;
  let left = limitBytes;
  let atLineStart = true;
  for await (const { time, bytes } of lines) {
    if (since !== undefined && Date.parse(time) < since) continue;
    const whole = timestamps && atLineStart ? Buffer.concat([Buffer.from(`${time} `), bytes]) : bytes;
    atLineStart = bytes.at(-1) === 10;
    yield whole.subarray(0, left);
    left -= whole.length;
    if (left <= 0) return;
  }
}

/** A container's log as `kubectl logs` shows it. Throws the kubelet's refusals. */
export function readLog(
  runtime: NodeRuntime,
  state: PodState,
  name: string,
  options: LogOptions,
  signal: AbortSignal,
): AsyncIterable<Buffer> {
  const { pod } = state;
  const member = membersOf(state).find(({ container }) => container.name === name);
  if (!member) throw badRequest(`container "${name}" in pod "${pod.metadata.name}" is not available`);
  const run = runToRead(pod, member, options.previous);
  const range = { tailLines: options.tailLines, follow: options.follow ? signal : undefined };
  return shown(runtime.readLog(pod, member.container, run, range), options);
}
