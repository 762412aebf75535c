import type { ConfigMap, Secret } from '../../api/generated/core-v1.ts';
import { perObject } from '../../base/lazy.ts';
import type { Client } from '../../client/client.ts';
import type { ControllerContext } from '../../client/controller.ts';
import { Informer, type Watchable } from '../../client/informer.ts';
import { narrowed } from '../../client/informers.ts';

type Kind = 'ConfigMap' | 'Secret';

/** A ConfigMap's or a Secret's values by key, or undefined if there is no such object. */
export type Lookup = (kind: Kind, name?: string) => Promise<Map<string, Buffer> | undefined>;

interface Watched {
  informer: Informer<ConfigMap | Secret>;
  /** What to call on a change, and the client of the node that wants it. */
  users: Map<() => void, Client>;
}

const valuesOf = perObject((object: ConfigMap | Secret) => {
  const decoded = (values: Record<string, string | null> = {}, encoding: BufferEncoding): [string, Buffer][] =>
    Object.entries(values).map(([key, value]) => [key, Buffer.from(value ?? '', encoding)]);
  if ('type' in object) return new Map(decoded(object.data, 'base64'));
  return new Map([...decoded(object.data, 'utf8'), ...decoded((object as ConfigMap).binaryData, 'base64')]);
});

/** The nodes of one process share their watches. */
const watchesOf = perObject((signal: AbortSignal) => {
  const watches = new Map<string, Watched>();
  signal.addEventListener('abort', () => {
    for (const { informer } of watches.values()) informer.stop();
  });
  return watches;
});

/** The ConfigMaps and Secrets that one pod uses. Each is watched by name, which is all that a node may do. */
export class References {
  readonly #context: ControllerContext;
  readonly #namespace: string | undefined;
  readonly #onChange: () => void;
  readonly #keys: string[] = [];

  constructor(context: ControllerContext, namespace: string | undefined, onChange: () => void) {
    this.#context = context;
    this.#namespace = namespace;
    this.#onChange = onChange;
  }

  readonly lookUp: Lookup = async (kind, name = '') => {
    const { client, clock, log, signal } = this.#context;
    signal.throwIfAborted();
    const watches = watchesOf(signal);
    const key = `${kind} ${this.#namespace}/${name}`;
    let watched = watches.get(key);
    if (!watched) {
      const selection = {
        namespace: this.#namespace,
        fieldSelector: `metadata.name=${name.replace(/[\\,=]/g, '\\$&')}`,
      };
      const users = new Map([[this.#onChange, client]]);
      // A node may read it only while one of its pods needs it.
      const reader = (): Watchable<ConfigMap | Secret> =>
        narrowed<ConfigMap | Secret>((users.values().next().value ?? client).resource('v1', kind), selection);
      const api: ReturnType<typeof reader> = {
        list: () => reader().list(),
        watch: (options) => reader().watch(options),
      };
      watched = { informer: new Informer({ apiVersion: 'v1', kind, api, clock, log }), users };
      watches.set(key, watched);
      watched.informer.subscribe(() => {
        for (const user of users.keys()) user();
      });
    }
    if (!this.#keys.includes(key)) this.#keys.push(key);
    watched.users.set(this.#onChange, client);
    await watched.informer.synced();
    const [object] = watched.informer.list();
    return object && valuesOf(object);
  };

  release(): void {
    const watches = watchesOf(this.#context.signal);
    for (const key of this.#keys.splice(0)) {
      const watched = watches.get(key);
      watched?.users.delete(this.#onChange);
      if (watched?.users.size !== 0) continue;
      watched.informer.stop();
      watches.delete(key);
    }
  }
}
