// Plays steps on one collection, with the events that two watches see after each.
import { isDeepStrictEqual } from 'node:util';
import { observe } from './observer.ts';
import { requester } from './requests.ts';

const READS = ['get', 'list'];

/** Takes objects away, whatever holds them, so that the next sequence can use their names and addresses. */
export async function clear(api, path, names) {
  for (const name of names) {
    const item = `${path}/${encodeURIComponent(name)}`;
    const remove = () => api.quiet.delete(item, { gracePeriodSeconds: 0, propagationPolicy: 'Background' });
    const isGone = (_, status) => status === 404;
    if ((await remove()).status === 404) continue;
    const released = { metadata: { finalizers: null } };
    const isDefinition = path.endsWith('/customresourcedefinitions');
    // Its status may be one that no other write would pass with.
    if (isDefinition) await api.quiet.patch(`${item}/status`, 'merge', { status: null });
    const { body, status } = await api.quiet.patch(item, 'merge', released);
    // A write to the status can leave metadata that only another such write passes with.
    if (status === 422) await api.quiet.patch(`${item}/status`, 'merge', released);
    if (body.kind === 'Namespace') await api.quiet.put(`${item}/finalize`, { ...body, spec: {} });
    if (body.metadata?.deletionGracePeriodSeconds) await remove();
    if (isDefinition) await api.until(item, isGone, 5);
  }
}

/**
 * Opens two watches on a collection, one of them for the label `a=1`. `scope` is a selector for the sequence's own
 * objects. `events(answer)` notes what they have seen since the last call.
 */
export async function watchCollection(api, path, scope) {
  const selecting = (...terms) => {
    const labelSelector = terms.filter(Boolean).join();
    return labelSelector ? `${path}?${new URLSearchParams({ labelSelector })}` : path;
  };
  const labelled = ({ items }) => items.filter(({ metadata }) => metadata.labels?.a === '1');
  const first = await api.until(selecting(scope), (_, status) => status === 200);
  const all = observe(api, selecting(scope), first);
  const some = observe(api, selecting(scope, 'a=1'), { ...first, items: labelled(first) });
  return {
    async events(answer) {
      const { body: now, status } = await api.quiet.get(selecting(scope));
      if (status !== 200) return api.note('the list fails', status);
      const events = await all.catchUp(now.items);
      const brief = (event) => (isDeepStrictEqual(event.object, answer?.body) ? `${event.type} as answered` : event);
      const outline = ({ type, object }) => ({ type, ...object?.metadata, managedFields: undefined });
      const selected = await some.catchUp(labelled(now));
      if (events.length || selected.length) api.note('events', { all: events.map(brief), a: selected.map(outline) });
      return now.items;
    },
    stop() {
      all.stop();
      some.stop();
    },
  };
}

/** `afterStep(step, answer, remember)` may wait, or note more. `tick` is that of `paced`. */
export async function playOnCollection({ path, scope, watched = true, steps }, api, afterStep, tick) {
  const { perform, remember, names } = requester(api);
  const watches = watched ? await watchCollection(api, path, scope) : undefined;
  try {
    for (const step of steps) {
      if (!READS.includes(step.do)) await tick?.();
      const answer = await perform(step);
      await afterStep?.(step, answer, remember);
      if (!READS.includes(step.do)) for (const object of (await watches?.events(answer)) ?? []) remember(object);
    }
  } finally {
    watches?.stop();
    await clear(api, path, names());
  }
}
