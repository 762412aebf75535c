import type { DeleteOptions } from '../api/generated/meta-v1.ts';
import type { KubeObject } from '../api/object.ts';
import { forbidden, type StatusError } from '../api/status.ts';
import type { Store } from '../storage/store.ts';
import type { Catalog } from './catalog.ts';
import type { WriteQuery } from './options.ts';
import type { RequestContext, Resource } from './resource.ts';

/** What a write is about. */
export interface AdmissionTarget {
  readonly operation: 'CREATE' | 'UPDATE' | 'DELETE' | 'CONNECT';
  readonly resource: Resource;
  /** Empty for the resource itself. */
  readonly subresource: string;
}

export interface AdmissionRequest<T extends KubeObject = KubeObject> extends AdmissionTarget {
  /** Empty while a name is still to be generated. */
  readonly name: string;
  /** In `mutate`, a draft to modify in place or replace. Absent on DELETE. */
  object: T | undefined;
  /** Shared: never modify it. Absent on CREATE. */
  readonly oldObject: T | undefined;
  readonly context: RequestContext;
  /** The request's CreateOptions, UpdateOptions or DeleteOptions, among other things. */
  readonly options: WriteQuery | DeleteOptions;
  readonly registry: { readonly store: Store; readonly catalog: Catalog };
  /** Set by a step after whose changes every `mutate` should run a second time. There is never a third. */
  mutateAgain?: boolean;
}

/** One admission plugin. Every step's `mutate` runs before validation, and every step's `validate` after it. */
export interface AdmissionStep<T extends KubeObject = KubeObject> {
  /** Upstream's name for the plugin. */
  name: string;
  handles(target: AdmissionTarget): boolean;
  mutate?(request: AdmissionRequest<T>): void | Promise<void>;
  validate?(request: AdmissionRequest<T>): void | Promise<void>;
}

/** The 403 with which a plugin refuses a request. */
export function refuse({ resource, name, object }: AdmissionRequest, why: string): StatusError {
  return forbidden(resource, name || object?.metadata.name || object?.metadata.generateName || 'Unknown', why);
}
