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
  /** The object's name. */
  name?: string;
  /** It is ignored for a kind that has no namespaces. */
  namespace?: string;
}

/** Which objects of a kind. */
export interface SelectOptions {
  /** Leave it out for all namespaces. */
  namespace?: string;
  /** Such as `app=web,tier!=cache`. */
  labelSelector?: string;
  /** Such as `spec.nodeName=node-1`. */
  fieldSelector?: string;
}

export interface ListOptions extends SelectOptions {
  /** The size of a page. */
  limit?: number;
  /** The `metadata.continue` of the page before. */
  continue?: string;
}

export interface WatchOptions extends SelectOptions {
  /** Send what happened after this version. Without it, the watch begins with an ADDED for each object. */
  resourceVersion?: string;
  /** Ends the iteration. */
  signal?: AbortSignal;
}

export interface WriteOptions {
  /** Admit and validate it, and store nothing. */
  dryRun?: boolean;
  /** Who is to own the fields that it sets. */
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
  /** Reads it, as for `scale`. */
  get(parent: ObjectRef): Promise<T>;
  /** Posts it, as for `eviction`, `binding` or `token`. */
  create(parent: ObjectRef, body: Input<T>): Promise<unknown>;
  /** Replaces it, as for `scale`. */
  update(parent: ObjectRef, body: Input<T>): Promise<T>;
}

/** One kind's API. A refusal is thrown as a `StatusError`. Inside Coracle, the objects returned are shared: never modify one. */
export interface ResourceClient<T> {
  /** Throws `NotFound` if there is no such object. */
  get(ref: ObjectRef): Promise<T>;
  /** As `get`, but undefined if there is no such object. */
  find(ref: ObjectRef): Promise<T | undefined>;
  /** In all namespaces, unless one is given. */
  list(options?: ListOptions): Promise<List<T>>;
  /** Ends when aborted or when the server closes it, and throws `Expired` if the history that it needs is gone. */
  watch(options?: WatchOptions): AsyncIterable<WatchEvent<T>>;
  /** Resolves to the object as it was stored. Unknown fields are refused. */
  create(object: Input<T>, options?: WriteOptions): Promise<T>;
  /** Replaces the object. Throws `Conflict` if it has a resourceVersion that is not the latest. */
  update(object: Input<T>, options?: WriteOptions): Promise<T>;
  /** Changes a part of the object. */
  patch(ref: ObjectRef, patch: unknown, options?: PatchOptions): Promise<T>;
  /** Server-side apply. */
  apply(object: Input<T>, options?: ApplyOptions): Promise<T>;
  /** Finalizers or a grace period can keep the object for a while after this has resolved. */
  delete(ref: ObjectRef, options?: DeleteOptions): Promise<void>;
  /** Deletes each object that the selection matches. */
  deleteCollection(selection: SelectOptions, options?: DeleteOptions): Promise<void>;
  /** One whose objects are of another kind. For `status`, use the option of a write. */
  subresource<S = Unstructured>(name: string): SubresourceClient<S>;
}

/** A resource that the server serves, in one version. */
export interface ServedResource {
  /** Such as `apps/v1`. */
  apiVersion: string;
  /** Such as `Deployment`. */
  kind: string;
  /** Its name in paths and RBAC rules. */
  plural: string;
  /** Whether its objects are in namespaces. */
  namespaced: boolean;
  /** What can be done with it. */
  verbs: readonly string[];
  /** Whether an aggregated API serves it. Only a client in the cluster's own process can tell. */
  aggregated?: boolean;
}

/** The Kubernetes API, as one user. */
export interface Client {
  /** If the server has no such kind, each call on the result throws `NotFound`. */
  resource<ApiVersion extends string, Kind extends string>(
    apiVersion: ApiVersion,
    kind: Kind,
  ): ResourceClient<ObjectOf<ApiVersion, Kind>>;
  /** For a custom resource with a type of your own: `client.resource<Website>('example.com/v1', 'Website')`. */
  resource<T extends { metadata: object }>(apiVersion: string, kind: string): ResourceClient<T>;
  /** Each stored or aggregated resource once, in its preferred version. `onUnavailable` hears of each API that is left out. */
  discover(onUnavailable?: (apiVersion: string) => void): Promise<ServedResource[]>;
  /** For controllers: calls back when an aggregated API comes, goes or changes what it serves, until `signal` aborts. */
  onAggregatedChange?(listener: () => void, signal: AbortSignal): void;
}
