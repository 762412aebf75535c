import type { KubeObject } from '../api/object.ts';
import type { AdmissionRequest } from '../registry/admission.ts';
import type { Store } from '../storage/store.ts';

/** A collection that a plugin consults on every write. It is read again only after it has changed. */
export class StoredList<T extends KubeObject> {
  readonly #collection: string;
  #objects: Promise<T[]> | undefined;
  #watching = false;
  #empty = false;

  constructor(collection: string) {
    this.#collection = collection;
  }

  /** Lets a plugin do nothing at all in a cluster that does not use it. */
  get knownEmpty(): boolean {
    return this.#empty;
  }

  /** In the order of their names. */
  read(store: Store): Promise<T[]> {
    if (!this.#watching) store.watch(this.#collection, store.revision, () => this.#forget());
    this.#watching = true;
    if (this.#objects) return this.#objects;
    const reading: Promise<T[]> = store.list(this.#collection).then(
      ({ objects }) => {
        if (this.#objects === reading) this.#empty = objects.length === 0;
        return objects as T[];
      },
      (error) => {
        this.#forget();
        throw error;
      },
    );
    this.#objects = reading;
    return reading;
  }

  #forget(): void {
    this.#objects = undefined;
    this.#empty = false;
  }
}

/** A collection's objects in the request's namespace, straight from the store. */
export async function inNamespace<T extends KubeObject>(
  { registry, context }: AdmissionRequest,
  collection: string,
): Promise<T[]> {
  return (await registry.store.list(collection, { prefix: `${context.namespace}/` })).objects as T[];
}
