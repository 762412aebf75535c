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

/** An authorized request to a resource, from HTTP or from the in-process client. */
export interface ApiRequest extends RequestContext {
  readonly registry: Registry;
  readonly resource: Resource;
  /** Empty for the resource itself. */
  readonly subresource: string;
  readonly author: Author;
  readonly fieldValidation: FieldValidation;
  /** The options as they were sent. */
  readonly query: WriteQuery;
  /** What the request last stored, and its JSON at revision 0, from which the answer can be made. */
  written?: { object: KubeObject; json: string };
  /** Throws Forbidden unless the user may also do this to the object. */
  authorize(verb: string): void;
}
