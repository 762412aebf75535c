import { once } from 'node:events';

const PARENT_CHECK_MS = 250;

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
  if (followParent) setInterval(() => process.ppid === parent || controller.abort(), PARENT_CHECK_MS).unref();
  return controller.signal;
}

export async function untilAborted(signal: AbortSignal): Promise<void> {
  if (!signal.aborted) await once(signal, 'abort');
}
