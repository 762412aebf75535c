import type { JSONSchemaProps } from '../api/generated/apiextensions-v1.ts';
import type { DeleteOptions, TableRowCondition } from '../api/generated/meta-v1.ts';
import type { Int64 } from '../api/int64.ts';
import { apiVersionOf, type KubeObject, type Status, type User } from '../api/object.ts';
import type { Release } from '../api/release.ts';
import type { StructShape } from '../api/shape.ts';
import type { Check } from '../api/validation/check.ts';
import type { Random } from '../base/random.ts';
import type { Client } from '../client/client.ts';
import type { Tokens } from './authenticator.ts';
import type { Action, Authorizer, Decision } from './authorizer.ts';

export type Verb = 'create' | 'delete' | 'deletecollection' | 'get' | 'list' | 'patch' | 'update' | 'watch';

/** What a hook may know about the request. */
export interface RequestContext {
  readonly user: User;
  /** From the URL: empty for cluster-scoped resources, and the name is empty when creating. */
  readonly namespace: string;
  readonly name: string;
  readonly dryRun: boolean;
  readonly fieldManager: string;
  /** Cluster time, in milliseconds. */
  readonly now: number;
  readonly random: Random;
  readonly release: Release;
  /** The API server's own client, which may do anything. */
  readonly client: Client;
  readonly authorizer: Authorizer;
  readonly tokens: Tokens;
  /** Aborts when the cluster stops. */
  readonly signal: AbortSignal;
  /** Whether the user has a further permission that the request needs. */
  mayAlso(action: Action): Decision;
  /** Adds a Warning header. */
  warn(text: string): void;
  /** Adds an annotation to the request's audit events, if it has any. */
  annotate(key: string, value: string): void;
}

/** Paths of field names, such as `['status']` or `['metadata', 'labels']`. */
export type FieldPaths = readonly (readonly string[])[];

/**
 * How one endpoint changes a stored object. A `draft` is the request's own deep copy, to be modified in place; it may
 * be given parts of `old`, which is shared and must never be modified, even after it has been put into the draft.
 * The draft is normalized after each step, so a field is cleared by setting it to `undefined` or its zero value.
 */
export interface UpdateStrategy<T> {
  /** Runs after mutating admission. Restores what this endpoint may not change, and raises the generation. */
  prepareUpdate?(draft: T, old: T, context: RequestContext): void;
  /** Runs after the registry's own check of the metadata, whose causes `at` already holds. */
  validateUpdate(object: T, old: T, at: Check, context: RequestContext): void | Promise<void>;
  /** Runs once the object is valid. `old` is absent on create. */
  warnings?(object: T, old: T | undefined, release: Release): Iterable<string>;
  /** Whether upstream forgets to drop disabled fields at this endpoint. */
  keepsDisabledFields?(release: Release): boolean;
  /** The fields that `prepareUpdate` restores. No manager comes to own them through this endpoint. */
  resetFields?: FieldPaths;
}

/** A part of the object that is written on its own, such as `status`. */
export interface StoredSubresource<T> extends UpdateStrategy<T> {
  type: 'stored';
  /** get, patch and update unless given. */
  verbs?: readonly Verb[];
  /** A write that would create the object through the resource itself does so through this too. */
  mayCreate?: boolean;
  /** False where upstream cannot answer with a Table or with metadata only. */
  tabular?: boolean;
}

/** Another kind computed from the object and written back into it, as `scale` is. */
export interface ViewSubresource<T, View extends KubeObject = KubeObject> {
  type: 'view';
  apiVersion: string;
  kind: string;
  decodeFailure?: string;
  read(parent: T): View;
  /** What a write starts from, where that is not what `read` gives. */
  readForUpdate?(parent: T): View;
  /** Whether a GET names the view, and not the parent, as what is not found. */
  missesAsItself?(release: Release): boolean;
  /** Throws if a GET may not see the view, although it may be written. */
  checkReadable?(parent: T): void;
  validate(view: View, at: Check): void;
  /** The parent then goes through its own `prepareUpdate` and `validateUpdate`. */
  write(view: View, parentDraft: T): void;
  /** Where the parent keeps the view's `spec.replicas`, whose managers the two share. */
  replicasPath: readonly string[];
  columns: readonly Column<View>[];
}

/** The object that an action was posted to. */
export interface Parent<T> {
  /** Throws NotFound. */
  get(): Promise<T>;
  /** Stores a change with no admission, validation or managedFields. `change` runs again after a lost race. */
  modify(change: (draft: T) => void): Promise<T>;
  /** Deletes it with no admission. */
  delete(options: DeleteOptions): Promise<void>;
}

/** Something posted to an object that is not itself stored, such as a `binding`. Admission has run on the body. */
export interface ActionSubresource<T, Body extends KubeObject = KubeObject> {
  type: 'action';
  apiVersion: string;
  kind: string;
  defaults?(draft: Body): void;
  /** The body's uid is a precondition, and so is not cleared. */
  keepsUid?(release: Release): boolean;
  /** Checks and completes the draft, between mutating and validating admission. */
  prepare?(draft: Body, parent: Parent<T>, context: RequestContext): void | Promise<void>;
  create(body: Body, parent: Parent<T>, context: RequestContext): Promise<Body | Status>;
}

/** A stream to or from a node, such as `exec`. */
export interface StreamSubresource {
  type: 'stream';
  /** The kind of its options, as discovery lists it. */
  kind: string;
  verbs: readonly Verb[];
}

export type Subresource<T> = (StoredSubresource<T> | ViewSubresource<T> | ActionSubresource<T> | StreamSubresource) & {
  /** The feature gate without which it is not served. */
  gate?: string;
};

export interface Column<T> {
  name: string;
  /** `string` unless given. */
  type?: 'string' | 'integer' | 'number' | 'boolean' | 'date';
  format?: string;
  /** 1 for the columns of `-o wide`. */
  priority?: number;
  description?: string;
  cell(object: T, now: number): unknown;
}

/** Spelled as a method, like every hook here, so that a `Resource<Pod>` is also a `Resource`. */
export type FieldReader<T> = { read(object: T): string }['read'];

/** Something taken for an object before it is stored, such as a Service's address. */
export interface Reservation {
  /** The write happened, for real: release what the old object no longer needs. */
  commit(): void | Promise<void>;
  /** The write failed, changed nothing or was a dry run. */
  undo(): void | Promise<void>;
}

/** What answers for a resource that is not stored, such as a review. */
export interface Computed<T> {
  create?(
    body: T,
    context: RequestContext,
    parentOf: <P>(collection: string, name: string) => Parent<P>,
  ): Promise<T | Status>;
  list?(context: RequestContext): Promise<T[]>;
}

/** What sets a custom resource apart from a built-in one. */
export interface Custom<T> {
  schema: JSONSchemaProps;
  /** Aborted when the CRD changes or goes, which ends watches. */
  retired: AbortSignal;
  /** Until then it answers at its paths, but is in neither discovery nor OpenAPI. */
  isEstablished: boolean;
  /** The revision at which the CRD became what it is. No watch can begin before it. */
  since: number;
  /** Conversion asks a webhook, which may answer differently each time. */
  convertsByWebhook: boolean;
  /** What apply and ownership go by. The resource's own shape is that of pruning. */
  mergeShape: StructShape;
  /** A draft is pruned as it is decoded, and after that is copied by this shape, which keeps everything. */
  draftShape: StructShape;
  /** The rest of the decoding of a draft, which apply and admission leave out. Throws a DecodeError. */
  coerce(draft: T): void;
  /** An object as the schema of its own version prunes it. */
  prune(object: T): T;
  /** A stored object as today's schema prunes and defaults it: the same object if that changes nothing. */
  conform(stored: T): T;
}

/** One resource in one version: all that the registry and the API server know about a kind. */
export interface Resource<T extends KubeObject = KubeObject> extends UpdateStrategy<T> {
  group: string;
  version: string;
  apiVersion: string;
  kind: string;
  listKind: string;
  plural: string;
  singular: string;
  namespaced: boolean;
  shortNames?: readonly string[];
  categories?: readonly string[];
  verbs: readonly Verb[];
  shape: StructShape;
  /** A version that is not served still takes part in storage, conversion and ownership, and the server's own client reaches it. */
  served: boolean;
  /** It is not served but another version is, so the cluster's own components may use it. */
  standsIn?: boolean;

  /** Upstream's key prefix in etcd, such as `minions`. Resources with the same one serve the same objects. */
  collection: string;
  /** The apiVersion that objects are stored in. For a built-in kind it is the same in every release. */
  storageVersion: string;
  /** The one that discovery names, where upstream stores another. */
  publishedStorageVersion?: string;
  /** Converts between the versions of a collection, without pruning. Must not modify its arguments. */
  convert?(objects: readonly KubeObject[], apiVersion: string): KubeObject[] | Promise<KubeObject[]>;
  /** Makes the stored version from a draft, in place of `defaults` and `convert`. */
  toStorage?(draft: T): KubeObject;
  /** How long an object is kept after its last write. */
  ttlSeconds?: number;
  /** Whether a change may be acknowledged before it is durable. */
  isVolatile?(object: T, old: T): boolean;
  /** With a shared store: resolves to what is told of each change, since `afterSave` sees only this server's. */
  follow?(): Promise<{ changed(object: T | undefined, previous: T | undefined): void }>;
  computed?: Computed<T>;
  /** Annotations that only this version has, which an answer of metadata alone does not show. */
  versionAnnotations?: readonly string[];
  /** What an object in which nothing is set shows, beyond zero values. */
  blank?: object;
  /** A built-in kind's warning for every request. */
  deprecation?: string;
  custom?: Custom<T>;
  /** Runs once, before the cluster is ready. */
  start?(context: Pick<RequestContext, 'client' | 'now'>): Promise<void>;

  /** Must be idempotent: it runs after decoding, after a patch, and again before storing. */
  defaults?(draft: T): void;
  /**
   * A draft may hold the stored object's own spec, which saves reading it at each step. In return, while `isStoredSpec`
   * holds no hook may write to the spec, and `defaults` may never write to a status that has its defaults already.
   */
  sharesSpec?: boolean;
  /** Whether upstream would store this without a default that it adds on each read, so that writing it back is a change. */
  lacksDefaults?(draft: T): boolean;
  /** What becomes of an object that webhooks or policies patched in this version, given what it was before. Each is in any version. */
  afterWebhooks?(patched: KubeObject, earlier: KubeObject): KubeObject;
  /** Runs before `prepareCreate` and `prepareUpdate`. */
  reserve?(draft: T, old: T | undefined, context: RequestContext): Promise<Reservation>;
  /** Runs after mutating admission. Clears the status and sets the generation. */
  prepareCreate?(draft: T, context: RequestContext): void;
  /** Includes the kind's rules for metadata. */
  validate(object: T, at: Check, context: RequestContext): void | Promise<void>;
  /** Runs after every write that is not a dry run, and before its answer. */
  afterSave?(stored: T, context: RequestContext & { readonly subresource: string }): Promise<void>;
  /** An update is prepared before its disabled fields are dropped, so that they raise the generation. */
  countsDisabledFields?: boolean;
  /** A PUT to a missing object creates it. */
  createOnUpdate?: boolean;
  /** An update must name a resourceVersion. */
  requiresResourceVersion?: boolean;

  /** For kinds that are deleted gracefully: the seconds to allow, given those that the request asked for. */
  gracePeriod?(object: T, requested: Int64 | undefined): Int64;
  /** For kinds whose first delete only ever marks the object: what to change besides the deletionTimestamp. */
  markTerminating?(draft: T, context: RequestContext, old: T): void;
  /** Whether something other than `metadata.finalizers` keeps a terminating object. */
  holdsDeletion?(object: T): boolean;
  /** What becomes of dependents when a delete does not say. `Unsupported` never adds the collector's finalizers. */
  defaultPropagation?: 'Orphan' | 'Unsupported';
  /** The warning for a delete that leaves that to the default. */
  defaultPropagationWarning?: string;
  /** A delete answers with the object, not with a Status. */
  returnsDeletedObject?: boolean;
  /** Runs once the object is really gone. */
  afterDelete?(object: T, context: RequestContext): void | Promise<void>;

  /** What answers over HTTP show of a stored object, apart from watches and subresources. Must not modify it. */
  onRead?(object: T): T;
  /** Name and creation time unless given. */
  columns?: readonly Column<T>[];
  rowConditions?(object: T): TableRowCondition[] | undefined;
  /** What field selectors can test besides `metadata.name` and `metadata.namespace`. */
  selectableFields?: Record<string, FieldReader<T>>;
  /** The refusal of any other field, where upstream does not use its generic one. */
  unknownFieldMessage?(field: string): string;
  subresources?: Record<string, Subresource<T>>;
}

/** A built-in kind, less what its cluster's release decides. */
export interface BuiltIn<T extends KubeObject = KubeObject> extends Omit<Resource<T>, 'shape' | 'served' | 'defaults'> {
  defaults?(draft: T, release: Release): void;
  /** What differs by release and is not a hook, such as a deprecation. */
  varying?(release: Release): Partial<Omit<Resource<T>, 'defaults'>>;
}

type Derived = 'apiVersion' | 'listKind' | 'singular' | 'verbs' | 'collection' | 'storageVersion';

export type ResourceDefinition<T extends KubeObject> = Omit<BuiltIn<T>, Derived> & Partial<Pick<BuiltIn<T>, Derived>>;

export const ALL_VERBS: readonly Verb[] = [
  'create',
  'delete',
  'deletecollection',
  'get',
  'list',
  'patch',
  'update',
  'watch',
];

/** Fills in what follows from a built-in kind's names. */
export function defineResource<T extends KubeObject>(definition: ResourceDefinition<T>): BuiltIn<T> {
  const { group, version, kind, plural } = definition;
  const apiVersion = apiVersionOf(group, version);
  const names = { apiVersion, listKind: `${kind}List`, singular: kind.toLowerCase() };
  return { ...names, verbs: ALL_VERBS, collection: plural, storageVersion: apiVersion, ...definition };
}

/** The kind as the release has it. */
export function inRelease(release: Release, builtIn: BuiltIn): Resource {
  const { apiVersion, kind, plural } = builtIn;
  const shape = release.schema.kind(apiVersion, kind);
  if (!shape) throw new Error(`the schema has no kind ${kind} in ${apiVersion}`);
  const subresources = Object.entries(builtIn.subresources ?? {}).filter(
    ([, { gate }]) => !gate || release.gates[gate],
  );
  return {
    ...builtIn,
    ...builtIn.varying?.(release),
    defaults: builtIn.defaults && ((draft) => builtIn.defaults?.(draft, release)),
    shape,
    served: release.apis[apiVersion]?.[plural] === kind,
    publishedStorageVersion: release.storedAs[`${apiVersion} ${kind}`] ?? apiVersion,
    subresources: builtIn.subresources && Object.fromEntries(subresources),
  };
}
