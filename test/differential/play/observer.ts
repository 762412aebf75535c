// The watch events that each step causes.
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';

const PATIENCE_MS = 5000;
const versionsOf = (objects) => new Map(objects.map(({ metadata }) => [metadata.name, metadata.resourceVersion]));

/** Watches `path` from `list`, an answer to it. `catchUp(objects)` gives the events that lead to that state. */
export function observe(api, path, list) {
  const from = `watch=true&resourceVersion=${list.metadata.resourceVersion}`;
  const stream = api.open(`${path}${path.includes('?') ? '&' : '?'}${from}`);
  const versions = versionsOf(list.items);
  const events = [];
  let ended = false;
  const lines = createInterface({ input: stream }).on('error', () => {});
  lines.on('close', () => {
    ended = true;
  });
  lines.on('line', (line) => {
    const event = api.parse(line);
    const { name, resourceVersion } = event.object?.metadata ?? {};
    events.push(event);
    if (event.type === 'DELETED') versions.delete(name);
    else if (name) versions.set(name, resourceVersion);
  });
  return {
    async catchUp(objects) {
      const wanted = versionsOf(objects);
      for (const deadline = Date.now() + PATIENCE_MS; !isDeepStrictEqual(versions, wanted); await sleep(1))
        if (ended || Date.now() > deadline)
          return [...events.splice(0), ended ? 'the watch ended' : 'events are missing'];
      return events.splice(0);
    },
    stop: () => stream.close(),
  };
}
