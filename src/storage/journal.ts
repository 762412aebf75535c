import type { KubeObject } from '../api/object.ts';
import type { Author } from './store.ts';

/** A put, or without an object a delete. */
export interface Write {
  collection: string;
  key: string;
  object?: KubeObject;
  expiresAt?: number;
  /** The length of the object's JSON, if that is known. */
  size?: number;
  /** The object's JSON, if that has been made. */
  json?: string;
  /** It replaces no object. */
  isNew?: boolean;
  /** It is not journalled. */
  author?: Author;
}

export const placeOf = ({ collection, key }: Write): string => `${collection} ${key}`;

export interface Recovered {
  /** Above every revision that was ever issued. */
  revision: number;
  /** Each object has its resourceVersion. */
  objects: Write[];
}

/** The published state, which a journal reads when it starts afresh or reserves revisions. */
export interface Published {
  readonly revision: number;
  contents(): Write[];
}

/** What makes a LocalStore durable. It never blocks the event loop, and is read only when it is opened. */
export interface Journal {
  /** The highest revision that may be issued without waiting for the disk. */
  readonly ceiling: number;
  readonly isStalled: boolean;
  /** Called once, before anything else. */
  attach(store: Published): Recovered;
  /** Once the write is durable, calls `publish`, which gives it a revision, and resolves to that revision. */
  commit(write: Write, publish: () => number): Promise<number>;
  /** Writes something that has been published already, soon. */
  record(write: Write, revision: number): void;
  /**
   * Durably puts `contents`, which have their revisions, in place of everything, and then calls `publish`. No write may
   * be under way. If it rejects, nothing has changed.
   */
  replace(contents: Write[], revision: number, publish: () => Promise<void>): Promise<void>;
  close(): Promise<void>;
}
