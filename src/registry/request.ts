import type { KubeObject } from '../api/object.ts';
import type { Release } from '../api/release.ts';
import type { Author, Store } from '../storage/store.ts';
import type { AdmissionStep } from './admission.ts';
import type { Catalog } from './catalog.ts';
import type { WriteQuery } from './options.ts';
import type { RequestContext, Resource } from './resource.ts';

/** The parts of one cluster that every operation works with. */
export interface Registry {
  readonly release: Release;
  readonly store: Store;
  readonly catalog: Catalog;
  readonly admission: readonly AdmissionStep[];
}

export type FieldValidation = 'Ignore' | 'Warn' | 'Strict';

/** A write that is about to be stored. For a delete, `object` is the one that goes. */
export interface Commit {
  collection: string;
  object: KubeObject;
  previous: KubeObject | undefined;
  author: Author;
}

/** How a step of the pipeline has one request served otherwise than usual. */
export interface Interception {
  /** A read that accepts any version is answered as of this revision, as by a server whose cache lags. */
  cachedRevision?: number;
  /** A watch's next event, and all after it, wait for what this returns. */
  holdEvent?(): Promise<void> | undefined;
  /** It may throw, which refuses the write. */
  beforeCommit?(commit: Commit): void;
}

/** An authorized request to a resource, from HTTP or from the in-process client. */
export interface ApiRequest extends RequestContext {
  readonly registry: Registry;
  readonly resource: Resource;
  /** Empty for the resource itself. */
  readonly subresource: string;
  readonly author: Author;
  readonly interception?: Interception;
  /** It is a call from inside the process. */
  readonly isLocal: boolean;
  readonly fieldValidation: FieldValidation;
  /** The options as they were sent. */
  readonly query: WriteQuery;
  /** What the request last stored, and its JSON at revision 0, from which the answer can be made. */
  written?: { object: KubeObject; json: string };
  /** Throws Forbidden unless the user may also do this to the object. */
  authorize(verb: string): void;
}
