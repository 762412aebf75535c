import type { KubeObject } from '../api/object.ts';

/** Who made a change, and why. */
export interface Author {
  readonly user: string;
  readonly fieldManager: string;
  /** The request's, with `apply` told apart from other patches. */
  readonly verb: string;
  readonly subresource: string;
  /** For a built-in controller, the revision of the change that woke it. */
  readonly cause?: number;
}

/** One write. `object` is absent for a delete and `previous` for a create. */
export interface Change {
  readonly revision: number;
  readonly key: string;
  readonly object: KubeObject | undefined;
  readonly previous: KubeObject | undefined;
  /** About how many bytes each takes, or 0 if it is absent. */
  readonly size: number;
  readonly previousSize: number;
  /** Absent for what no request to this server did: defaults, expiry, a restore, or another server's write. */
  readonly author?: Author;
}

export interface PutOptions {
  /** The revision of the object being replaced, or 0 if there must be none. */
  expected: number;
  ttlSeconds?: number;
  /** The write may be published before it is durable, and so may be lost in a crash. */
  volatile?: boolean;
  author?: Author;
  /** The object's JSON, if the caller has made it already. */
  json?: string;
}

export type Observer = (collection: string, change: Change) => void;

export interface Range {
  /** Only keys that begin with this. */
  prefix?: string;
  /** Only keys that sort after this. */
  after?: string;
  /** The latest unless given. */
  revision?: number;
  /** The most objects to return. */
  limit?: number;
  /** A shared store may answer with what it has, without asking whether other servers have written since. */
  cached?: boolean;
}

export interface Snapshot {
  revision: number;
  /** In the order of their keys. */
  objects: KubeObject[];
  /** How many were left out for the limit, if any were. */
  more?: number;
  /** By key, why objects in the range cannot be read, if any cannot. They are left out, or are as they last were. */
  unreadable?: ReadonlyMap<string, string>;
}

/** Narrows a watch to the objects for which `read` gives `value`. Watches that share `read` cost one call per write. */
export interface Bucket {
  read(object: KubeObject): string;
  value: string;
}

/** The revision that was asked for is older than the history that is kept. */
export class Compacted extends Error {
  readonly oldest: number;

  constructor(oldest: number) {
    super(`history begins at revision ${oldest}`);
    this.oldest = oldest;
  }
}

/**
 * Revisioned objects, by collection and key. It knows no kinds: of an object it touches only
 * `metadata.resourceVersion`, which it sets. Objects are immutable once given to it.
 */
export interface Store {
  /** The revision of the latest write. Every watcher has been told of every change up to it. */
  readonly revision: number;
  /** Other servers write to it too. */
  readonly isShared?: boolean;
  /** Writes are waiting unusually long, while reads and volatile writes go on. */
  readonly isStalled?: boolean;
  /** About how many objects there are. */
  count(collection: string): number;
  /** As it is now, or as it was at `revision`. Throws Compacted. */
  get(collection: string, key: string, revision?: number): Promise<KubeObject | undefined>;
  /** Throws Compacted. */
  list(collection: string, range?: Range): Promise<Snapshot>;
  /** Resolves to the object as stored, or to undefined if the expected revision is not the current one. */
  put(collection: string, key: string, object: KubeObject, options: PutOptions): Promise<KubeObject | undefined>;
  /** Resolves to the revision of the delete, or to undefined if the expected revision is not the current one. */
  delete(collection: string, key: string, expected: number, author?: Author): Promise<number | undefined>;
  /**
   * Calls `listener` with each change after revision `after`, in order, beginning with history before it returns.
   * The listener must not throw. Throws Compacted; returns the function that ends the watch. If a shared store loses
   * some history, it calls `onGap`, and then tells those who still listen only how things differ.
   */
  watch(
    collection: string,
    after: number,
    listener: (change: Change) => void,
    bucket?: Bucket,
    onGap?: () => void,
  ): () => void;
  /** Tells `observer` of every later change to any collection, before the watchers. Returns the function that ends this. */
  observe(observer: Observer): () => void;
  /** Forgets the history up to a revision. */
  compact(revision: number): void;
  /** Waits for writes under way. */
  close(): Promise<void>;
}

export const revisionOf = (object: KubeObject | undefined): number => Number(object?.metadata.resourceVersion ?? 0);

/** A shallow copy with a resourceVersion, placed where upstream has it: after the uid. */
export function atRevision<T extends KubeObject>(object: T, revision: number): T {
  const { name, generateName, namespace, selfLink, uid } = object.metadata;
  const metadata: KubeObject['metadata'] = {};
  if (name !== undefined) metadata.name = name;
  if (generateName !== undefined) metadata.generateName = generateName;
  if (namespace !== undefined) metadata.namespace = namespace;
  if (selfLink !== undefined) metadata.selfLink = selfLink;
  if (uid !== undefined) metadata.uid = uid;
  metadata.resourceVersion = '';
  Object.assign(metadata, object.metadata).resourceVersion = String(revision);
  return { ...object, metadata };
}
