import type { KubeObject, WatchEvent } from '../api/object.ts';
import type { WatchOptions } from '../client/client.ts';
import type { ApiRequest } from '../registry/request.ts';
import { type WatchSink, watch } from '../registry/watch.ts';
import type { Trail } from './audit/trail.ts';
import { Backlog } from './backlog.ts';

/** A watch as an async iterable. It begins with the first `next`. */
export async function* localWatch(
  open: (handle: (request: ApiRequest, trail?: Trail) => Promise<void>) => Promise<void>,
  options: WatchOptions,
  stopping: AbortSignal,
): AsyncGenerator<WatchEvent<KubeObject>> {
  const signals = options.signal ? [stopping, options.signal] : [stopping];
  if (signals.some((signal) => signal.aborted)) return;
  const backlog = new Backlog();
  let end: { error?: unknown } | undefined;
  let wake = (): void => {};
  let stop = (): void => {};
  const finish = (error?: unknown): void => {
    end ??= { error };
    stop();
    wake();
  };
  const sink: WatchSink = {
    send(type, object, size) {
      if (backlog.add({ type, object, size })) wake();
      else finish();
    },
    fail: finish,
    end: finish,
  };
  open(async (request, trail) => {
    if (end) return;
    const subscription = watch(request, options, sink);
    trail?.respond('ResponseStarted', 200);
    await new Promise<void>((resolve) => {
      stop = () => {
        subscription.stop();
        resolve();
      };
    });
  }).catch(finish);
  const abort = (): void => finish();
  for (const signal of signals) signal.addEventListener('abort', abort);
  try {
    while (!signals.some((signal) => signal.aborted)) {
      const event = backlog.take();
      if (event) yield event;
      else if (end?.error) throw end.error;
      else if (end) return;
      else
        await new Promise<void>((resolve) => {
          wake = resolve;
        });
    }
  } finally {
    finish();
    for (const signal of signals) signal.removeEventListener('abort', abort);
  }
}
