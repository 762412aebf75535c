import { type KubeObject, splitApiVersion } from '../api/object.ts';
import type { Release } from '../api/release.ts';
import { type ApiSchema, FULL_SCHEMA } from '../api/schema.ts';
import type { StructShape } from '../api/shape.ts';
import { badRequest } from '../api/status.ts';
import { own } from '../base/json.ts';
import { perObject } from '../base/lazy.ts';
import { normalizeDraft } from '../codec/normalize.ts';
import type { ApiRequest } from './request.ts';
import type { Custom, Resource, Subresource, Verb } from './resource.ts';

/** The kind that an endpoint reads and writes. Every Resource is one. */
export interface BodyType {
  apiVersion: string;
  kind: string;
  shape: StructShape;
  custom?: Custom<KubeObject>;
  /** What is said of any body that cannot be decoded, in place of the reason. */
  decodeFailure?: string;
  defaults?(draft: KubeObject): void;
  sharesSpec?: boolean;
}

type Endpoint = Pick<ApiRequest, 'resource' | 'subresource'>;

export const subresourceOf = ({ resource, subresource }: Endpoint): Subresource<KubeObject> | undefined =>
  subresource ? own(resource.subresources, subresource) : undefined;

/** Undefined if the resource has no such subresource. */
export function verbsOf(endpoint: Endpoint): readonly Verb[] | undefined {
  if (!endpoint.subresource) return endpoint.resource.verbs;
  const subresource = subresourceOf(endpoint);
  if (subresource?.type === 'action') return ['create'];
  return subresource && ((subresource.type !== 'view' && subresource.verbs) || ['get', 'patch', 'update']);
}

const foreignType = perObject((schema: ApiSchema) =>
  perObject((subresource: Omit<BodyType, 'shape' | 'apiVersion'> & { apiVersion?: string }): BodyType => {
    const { apiVersion = 'v1', kind, defaults, decodeFailure } = subresource;
    const shape = schema.kind(apiVersion, kind);
    if (!shape) throw new Error(`the schema has no kind ${kind} in ${apiVersion}`);
    return { apiVersion, kind, shape, defaults, decodeFailure };
  }),
);

type InRelease = Endpoint & { release?: Release; context?: { release: Release } };

export function bodyTypeOf(endpoint: InRelease): BodyType {
  const subresource = subresourceOf(endpoint);
  return subresource?.type === 'view' || subresource?.type === 'action'
    ? foreignType((endpoint.release ?? endpoint.context?.release)?.schema ?? FULL_SCHEMA)(subresource)
    : endpoint.resource;
}

/** What admission is shown. A stream has no body, and its options stand in. */
export function admittedTypeOf(endpoint: InRelease): BodyType {
  const subresource = subresourceOf(endpoint);
  return subresource?.type === 'stream' ? foreignType(FULL_SCHEMA)(subresource) : bodyTypeOf(endpoint);
}

/** `value` itself if it names its type already. */
export function withType(value: Partial<KubeObject> | null, { apiVersion, kind }: BodyType): object {
  return value?.kind === kind && value.apiVersion === apiVersion ? value : { ...value, kind, apiVersion };
}

/** A normalized deep copy that names its type. */
export const draftOf = (type: BodyType, value: object): KubeObject =>
  normalizeDraft(type.custom?.draftShape ?? type.shape, withType(value, type));

/** What a kind's object is before anything has been written to it. */
export const zeroObject = perObject((type: BodyType) => draftOf(type, {}));

export function placeInNamespace({ metadata }: KubeObject, { namespaced }: Resource, namespace: string): void {
  if (namespaced && metadata.namespace && metadata.namespace !== namespace) {
    throw badRequest('the namespace of the provided object does not match the namespace sent on the request');
  }
  if (namespaced) metadata.namespace = namespace;
  else delete metadata.namespace;
}

export function requireName({ metadata: { name } }: KubeObject, expected: string): void {
  if (name === expected) return;
  if (!name)
    throw badRequest(`the name of the object (${expected} based on URL) was undeterminable: name must be provided`);
  throw badRequest(`the name of the object (${name}) does not match the name on the URL (${expected})`);
}

/** What a refusal calls an object: an Event is always of the core group. */
export const storedKind = ({ kind, storageVersion }: Resource): { group: string; kind: string } => ({
  group: splitApiVersion(storageVersion).group,
  kind,
});
