import type { Kinds } from '../api/generated/kinds.ts';
import type { DeleteOptions } from '../api/generated/meta-v1.ts';
import type { Input, KubeObject, List, Unstructured, WatchEvent } from '../api/object.ts';

/** The type of a built-in kind's objects, and `Unstructured` for any other kind. */
export type ObjectOf<ApiVersion extends string, Kind extends string> = ApiVersion extends keyof Kinds
  ? Kind extends keyof Kinds[ApiVersion]
    ? Extract<Kinds[ApiVersion][Kind], KubeObject>
    : Unstructured
  : Unstructured;

/** Names one object; an object's `metadata` will do. The namespace defaults to `default`. */
export interface ObjectRef {
  name?: string;
  namespace?: string;
}

export interface SelectOptions {
  /** Leave it out for all namespaces. */
  namespace?: string;
  labelSelector?: string;
  fieldSelector?: string;
}

export interface ListOptions extends SelectOptions {
  limit?: number;
  continue?: string;
}

export interface WatchOptions extends SelectOptions {
  /** Send what happened after this version. Without it, the watch begins with an ADDED for each object. */
  resourceVersion?: string;
  /** Ends the iteration. */
  signal?: AbortSignal;
}

export interface WriteOptions {
  dryRun?: boolean;
  fieldManager?: string;
  /** Such as `status`. */
  subresource?: string;
}

export interface PatchOptions extends WriteOptions {
  /** `merge` unless given. */
  type?: 'merge' | 'strategic' | 'json';
}

export interface ApplyOptions extends WriteOptions {
  /** Take over fields that other managers own. */
  force?: boolean;
}

/** A subresource whose objects are of another kind than their parent, such as `scale` or `binding`. */
export interface SubresourceClient<T> {
  get(parent: ObjectRef): Promise<T>;
  create(parent: ObjectRef, body: Input<T>): Promise<unknown>;
  update(parent: ObjectRef, body: Input<T>): Promise<T>;
}

/** One kind's API. A refusal is thrown as a `StatusError`. The objects returned are shared: never modify one. */
export interface ResourceClient<T> {
  get(ref: ObjectRef): Promise<T>;
  /** As `get`, but undefined if there is no such object. */
  find(ref: ObjectRef): Promise<T | undefined>;
  list(options?: ListOptions): Promise<List<T>>;
  /** Ends when aborted or when the server closes it, and throws `Expired` if the history that it needs is gone. */
  watch(options?: WatchOptions): AsyncIterable<WatchEvent<T>>;
  create(object: Input<T>, options?: WriteOptions): Promise<T>;
  update(object: Input<T>, options?: WriteOptions): Promise<T>;
  patch(ref: ObjectRef, patch: unknown, options?: PatchOptions): Promise<T>;
  /** Server-side apply. */
  apply(object: Input<T>, options?: ApplyOptions): Promise<T>;
  delete(ref: ObjectRef, options?: DeleteOptions): Promise<void>;
  deleteCollection(selection: SelectOptions, options?: DeleteOptions): Promise<void>;
  subresource<S = Unstructured>(name: string): SubresourceClient<S>;
}

/** A resource that the server serves, in one version. */
export interface ServedResource {
  apiVersion: string;
  kind: string;
  plural: string;
  namespaced: boolean;
  verbs: readonly string[];
}

/** The Kubernetes API, as one user. */
export interface Client {
  /** If the server has no such kind, each call on the result throws `NotFound`. */
  resource<ApiVersion extends string, Kind extends string>(
    apiVersion: ApiVersion,
    kind: Kind,
  ): ResourceClient<ObjectOf<ApiVersion, Kind>>;
  /** Each stored resource once, in its preferred version. */
  discover(): Promise<ServedResource[]>;
}
