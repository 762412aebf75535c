import { once } from 'node:events';
import { IS_WINDOWS } from '../base/platform.ts';

const PARENT_CHECK_MS = 250;

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code !== 'ESRCH';
  }
}

/**
 * Aborts on the first request to end; a second one ends the process at once. With `followParent`, it also aborts when
 * the parent process has gone, since Ctrl-C on a test does not reach the servers that the test started.
 */
export function interruption(followParent = false): AbortSignal {
  const controller = new AbortController();
  for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP']) {
    process.on(name, () => (controller.signal.aborted ? process.exit(130) : controller.abort()));
  }
  const parent = process.ppid;
  // Windows gives an orphan no new parent. A stand-in's parent there is cmd.exe, which outlives the test.
  const followed = [parent, Number(process.env.CORACLE_ENVTEST_PID) || parent];
  const hasParent = (): boolean => (IS_WINDOWS ? followed.every(isRunning) : process.ppid === parent);
  if (followParent) setInterval(() => hasParent() || controller.abort(), PARENT_CHECK_MS).unref();
  return controller.signal;
}

export async function untilAborted(signal: AbortSignal): Promise<void> {
  if (!signal.aborted) await once(signal, 'abort');
}
