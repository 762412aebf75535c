import type { KubeObject, WatchEvent } from '../api/object.ts';
import type { WatchOptions } from '../client/client.ts';
import type { ApiRequest } from '../registry/request.ts';
import { watch } from '../registry/watch.ts';
import { Backlog } from './backlog.ts';

/** A watch as an async iterable. It begins with the first `next`. */
export async function* localWatch(
  open: () => ApiRequest,
  options: WatchOptions,
  stopping: AbortSignal,
): AsyncGenerator<WatchEvent<KubeObject>> {
  const signals = options.signal ? [stopping, options.signal] : [stopping];
  if (signals.some((signal) => signal.aborted)) return;
  const backlog = new Backlog();
  let end: { error?: unknown } | undefined;
  let wake = (): void => {};
  const finish = (error?: unknown): void => {
    end ??= { error };
    subscription.stop();
    wake();
  };
  const subscription = watch(open(), options, {
    send(type, object, size) {
      if (backlog.add({ type, object, size })) wake();
      else finish();
    },
    fail: finish,
    end: finish,
  });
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
    subscription.stop();
    for (const signal of signals) signal.removeEventListener('abort', abort);
  }
}
