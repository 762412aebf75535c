import { setTimeout as sleep } from 'node:timers/promises';

/** For comparisons in which controllers run and nodes do not. */
export function controlled(api) {
  const pods = api.path('v1', 'pods');
  const list = async (path) => (await api.quiet.get(path)).body.items;
  const helpers = {
    list,
    /** Does a node's part: reports as ready every pod that `chosen` accepts. */
    async markReady(chosen = () => true) {
      for (const pod of await list(pods)) {
        if (pod.status.phase === 'Running' || !chosen(pod)) continue;
        const conditions = [{ type: 'Ready', status: 'True', lastTransitionTime: new Date().toISOString() }];
        await api.quiet.patch(`${pods}/${pod.metadata.name}/status`, 'strategic', {
          status: { phase: 'Running', conditions },
        });
      }
    },
    /** Waits until a list has stopped changing, and returns it. */
    async still(path) {
      for (let last = ''; ; await sleep(300)) {
        const items = await list(path);
        if (JSON.stringify(items) === last) return items;
        last = JSON.stringify(items);
      }
    },
    /** The Events about one object, in the order they began, once there are `count` of them. */
    async events(name, count) {
      const path = `${api.path('v1', 'events')}?fieldSelector=involvedObject.name=${name}`;
      const { items } = await api.until(path, (body) => body.items.length >= count);
      return items.map(({ metadata: _, involvedObject: { resourceVersion: __, ...about }, ...event }) => ({
        ...event,
        about,
      }));
    },
    /** The distinct `type reason: message` of the Events about one object, sorted, once no more come. */
    async story(name, namespace = api.ns) {
      const events = await helpers.still(
        `/api/v1/namespaces/${namespace}/events?fieldSelector=involvedObject.name=${name}`,
      );
      const lines = events.map(
        ({ type, reason, message, reportingComponent }) => `${reportingComponent} ${type} ${reason}: ${message}`,
      );
      return [...new Set(lines.map((line) => line.replace(/-[bcdfghj-np-tv-xz24-9]{5}\b/g, '-*')))].sort();
    },
    /** Each distinct `Kind type reason from component` among the namespace's Events, sorted, once no more come. */
    async reasons() {
      const events = await helpers.still(api.path('v1', 'events'));
      const lines = events.map(
        ({ involvedObject, type, reason, source, reportingComponent }) =>
          `${involvedObject.kind} ${type} ${reason} from ${source.component ?? reportingComponent}`,
      );
      return [...new Set(lines)].sort();
    },
  };
  return helpers;
}

/** An object without what depends on the number and order of the writes that made it. */
export function essence({ metadata: { managedFields: _, resourceVersion: __, ...metadata }, ...rest }) {
  return { metadata, ...rest };
}
