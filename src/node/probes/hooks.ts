import { setTimeout as sleep } from 'node:timers/promises';
import type { LifecycleHandler } from '../../api/generated/core-v1.ts';
import { httpStatus, type Subject } from './checks.ts';

/** Resolves to whether the hook succeeded within the time. Any answer to an HTTP hook will do. */
export async function runHook(
  subject: Subject,
  { exec, httpGet, sleep: pause }: LifecycleHandler,
  seconds: number,
  signal: AbortSignal,
): Promise<boolean> {
  try {
    if (pause) return await sleep(Math.min(Number(pause.seconds), seconds) * 1000, true, { signal });
    if (httpGet) return typeof (await httpStatus(subject, httpGet, 'kube-lifecycle', seconds)) === 'number';
    return (
      !!exec &&
      (await subject.live.execute(subject.uid, subject.container.name, exec.command ?? [], seconds))?.code === 0
    );
  } catch {
    return false;
  }
}
