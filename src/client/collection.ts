import type { ObjectReference } from '../api/generated/core-v1.ts';
import type { DeleteOptions } from '../api/generated/meta-v1.ts';
import { type Input, type KubeObject, keyOf } from '../api/object.ts';
import { hasReason } from '../api/status.ts';
import type { JsonObject } from '../base/json.ts';
import type { ResourceClient } from './client.ts';
import type { Informer } from './informer.ts';

/**
 * One kind as a controller uses it. Reads come from the cache, and a write resolves only once the cache shows it, so
 * a reconcile never acts on a view that lacks what the one before it did: that is what prevents duplicate pods.
 * An aggregated API promises neither ordered versions nor a prompt watch, so writes to one do not wait.
 */
export class Collection<T extends KubeObject> {
  readonly cache: Informer<T>;
  /** For reads that must not be stale, and writes that need not be read back. */
  readonly api: ResourceClient<T>;

  constructor(cache: Informer<T>, api: ResourceClient<T>) {
    this.cache = cache;
    this.api = api;
  }

  create(object: Input<T>): Promise<T> {
    return this.#seen(this.api.create(object));
  }

  /** Throws `Conflict` if the object has changed since it was read. */
  update(object: T, subresource?: string): Promise<T> {
    return this.#seen(this.api.update(object as Input<T>, { subresource }));
  }

  /** A merge patch, which throws `Conflict` if the object has changed since it was read. */
  patchMetadata({ metadata }: T, fields: Partial<T['metadata']>): Promise<T> {
    return this.#seen(this.api.patch(metadata, { metadata: { ...fields, resourceVersion: metadata.resourceVersion } }));
  }

  /** A strategic merge patch of this very object, whatever else has changed in it. */
  patch({ metadata }: T, patch: Input<T> | JsonObject, subresource?: string): Promise<T> {
    const body = { ...patch, metadata: { ...(patch as Partial<KubeObject>).metadata, uid: metadata.uid } };
    return this.#seen(this.api.patch(metadata, body, { type: 'strategic', subresource }));
  }

  /** Deletes this very object and never a later one of its name. Resolves to false if it had already gone. */
  async delete({ metadata }: T, options?: DeleteOptions): Promise<boolean> {
    const { uid } = metadata;
    try {
      await this.api.delete(metadata, { ...options, preconditions: { ...options?.preconditions, uid } });
    } catch (error) {
      if (hasReason(error, 'NotFound')) return false;
      throw error;
    }
    if (this.cache.isAggregated) return true;
    const key = keyOf(metadata);
    await this.cache.until(() => {
      const cached = this.cache.get(key)?.metadata;
      return cached?.uid !== uid || cached?.deletionTimestamp !== undefined;
    });
    return true;
  }

  reference({ metadata: { namespace, name, uid, resourceVersion } }: T): ObjectReference {
    return { kind: this.cache.kind, namespace, name, uid, apiVersion: this.cache.apiVersion, resourceVersion };
  }

  async #seen(write: Promise<T>): Promise<T> {
    const object = await write;
    if (!this.cache.isAggregated) await this.cache.reached(object);
    return object;
  }
}
