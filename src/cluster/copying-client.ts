import type { KubeObject } from '../api/object.ts';
import { clone } from '../base/json.ts';
import type { Client, ResourceClient } from '../client/client.ts';

const copying =
  <Args extends unknown[], T>(call: (...args: Args) => Promise<T>) =>
  async (...args: Args): Promise<T> =>
    clone(await call(...args));

function copyingResource(shared: ResourceClient<KubeObject>): ResourceClient<KubeObject> {
  return {
    ...shared,
    get: copying(shared.get),
    find: copying(shared.find),
    list: copying(shared.list),
    create: copying(shared.create),
    update: copying(shared.update),
    patch: copying(shared.patch),
    apply: copying(shared.apply),
    async *watch(options) {
      for await (const event of shared.watch(options)) yield clone(event);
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
