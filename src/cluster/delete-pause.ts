// `kubectl delete -f` deletes a Namespace and then what is in it, and fails if that has gone already. Upstream's controller
// waits five seconds before it empties one. Ours waits only while clients go on deleting.
import { setTimeout as sleep } from 'node:timers/promises';
import type { ApiServer } from '../apiserver/server.ts';
import { perObject } from '../base/lazy.ts';

const PAUSE_MS = 250;
const LONGEST_MS = 5000;

/** Resolves once the client that deleted the namespace over HTTP, if one did, seems to have finished. */
export const deletesPaused = perObject(({ pipeline, signal }: ApiServer): ((namespace: string) => Promise<void>) => {
  const waits = new Map<string, Promise<void>>();
  let lastAt = 0;
  async function pause(namespace: string): Promise<void> {
    const deadline = lastAt + LONGEST_MS;
    const left = (): number => Math.min(lastAt + PAUSE_MS, deadline) - performance.now();
    while (left() > 0 && !signal.aborted) await sleep(left());
    waits.delete(namespace);
  }
  pipeline.use(({ http, action: { verb, group, plural, name } }) => {
    if (!http || verb !== 'delete') return;
    lastAt = performance.now();
    if (!group && plural === 'namespaces' && !waits.has(name)) waits.set(name, pause(name));
  });
  return async (namespace) => waits.get(namespace);
});
