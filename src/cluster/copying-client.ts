import type { KubeObject } from '../api/object.ts';
import { mapInSlices } from '../base/in-slices.ts';
import { clone } from '../base/json.ts';
import { TimeSlice } from '../base/time-slice.ts';
import type { Client, ResourceClient } from '../client/client.ts';

const EVENTS_PER_CHECK = 16;

const copying =
  <Args extends unknown[], T>(call: (...args: Args) => Promise<T>) =>
  async (...args: Args): Promise<T> =>
    clone(await call(...args));

function copyingResource(shared: ResourceClient<KubeObject>): ResourceClient<KubeObject> {
  return {
    ...shared,
    get: copying(shared.get),
    find: copying(shared.find),
    async list(options) {
      const list = await shared.list(options);
      return { ...clone({ ...list, items: [] }), items: await mapInSlices(list.items, clone) };
    },
    create: copying(shared.create),
    update: copying(shared.update),
    patch: copying(shared.patch),
    apply: copying(shared.apply),
    async *watch(options) {
      // Events that are waiting come without a turn of the event loop between them.
      const slice = new TimeSlice();
      let count = 0;
      for await (const event of shared.watch(options)) {
        yield clone(event);
        if (++count % EVENTS_PER_CHECK === 0 && slice.isSpent) await slice.renew();
      }
    },
    subresource<S>(name: string) {
      const { get, create, update } = shared.subresource<S>(name);
      return { get: copying(get), create: copying(create), update: copying(update) };
    },
  };
}

/** The client that users get. Stored objects are shared, between clusters too, so theirs are copies to do as they like with. */
export function copyingClient(shared: Client): Client {
  return {
    resource: (apiVersion: string, kind: string) =>
      copyingResource(shared.resource<KubeObject>(apiVersion, kind)) as never,
    discover: copying(shared.discover),
  };
}
