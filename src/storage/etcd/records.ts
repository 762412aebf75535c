// Objects as kube-apiserver keeps them in etcd: under /registry, built-in kinds as protobuf and the rest as JSON.

import type { KubeObject } from '../../api/object.ts';
import type { Release } from '../../api/release.ts';
import { kindShape } from '../../api/schema.ts';
import type { StructShape } from '../../api/shape.ts';
import { shortVersion } from '../../api/version.ts';
import { stringify } from '../../base/json.ts';
import { parseJson } from '../../codec/json.ts';
import { normalize, normalizeDraft } from '../../codec/normalize.ts';
import { decodeMessage, unwrapMessage } from '../../codec/protobuf/decode.ts';
import { encodeMessage, wrapMessage } from '../../codec/protobuf/encode.ts';
import { fromLegacyDefinition } from './legacy-definition.ts';

const OPENING_BRACE = 0x7b;

/** Upstream stores some kinds of these groups in a beta version that has the fields of the stable one. */
const ownVersionOf = (stored: string): string =>
  stored.replace(
    /^((?:apiextensions|apiregistration|networking|storage)\.k8s\.io\/v1)beta1$|^(resource\.k8s\.io\/v1)beta2$/,
    '$1$2',
  );

export const keyFor = (collection: string, key: string): Buffer => Buffer.from(`/registry/${collection}/${key}`);

/** Undefined for a key that is not an object's. */
export function placeOf(etcdKey: Buffer): { collection: string; key: string } | undefined {
  const [, collection, key] =
    /^\/registry\/((?:services\/|[^/]*\.[^/]*\/)?[^/]+)\/(.+)$/s.exec(etcdKey.toString()) ?? [];
  return collection && key ? { collection, key } : undefined;
}

/** Besides those of custom resources, only the collections of CRDs and APIServices have a group in their name. */
const isCustom = (collection: string): boolean =>
  collection.includes('.') && !/^api(extensions|registration)\.k8s\.io\//.test(collection);

export function encodeRecord(collection: string, stored: KubeObject): Buffer {
  const object = { ...stored, metadata: { ...stored.metadata, resourceVersion: undefined } };
  const shape = collection.includes('.') ? undefined : kindShape(object.apiVersion ?? '', object.kind ?? '');
  return shape
    ? wrapMessage(object.apiVersion ?? '', object.kind ?? '', encodeMessage(shape, object))
    : Buffer.from(`${stringify(object)}\n`);
}

/** Fills in a draft's defaults, as upstream does whenever it reads from etcd. */
export type Defaulter = (draft: KubeObject) => void;

/** Converts between the version that a kind is held in and one that upstream, in the cluster's release, can store. */
export interface RecordVersions {
  toRecord(object: KubeObject): KubeObject;
  fromRecord(record: KubeObject): KubeObject;
}

export const isEncrypted = (value?: Buffer): boolean => value?.toString('latin1', 0, 8) === 'k8s:enc:';

/** Throws if it cannot be read. */
export function decodeRecord(collection: string, value: Buffer, release: Release, complete: Defaulter): KubeObject {
  const completed = (shape: StructShape, object: object): KubeObject => {
    const draft = normalizeDraft<KubeObject>(shape, object);
    complete(draft);
    return normalize(shape, draft);
  };
  if (isEncrypted(value)) throw new Error('it is encrypted, which Coracle does not support');
  if (value[0] !== OPENING_BRACE) {
    const { apiVersion: stored, kind, bare } = unwrapMessage(value);
    const apiVersion = ownVersionOf(stored);
    const shape = release.schema.kind(apiVersion, kind);
    if (!shape)
      throw new Error(`${kind} in ${apiVersion} is not a kind of Kubernetes ${shortVersion(release.version)}`);
    return completed(shape, { ...decodeMessage(shape, bare), apiVersion, kind });
  }
  let object = parseJson(value.toString()).value as KubeObject;
  if (typeof object.metadata?.name !== 'string' && collection.includes('.')) throw new Error('it has no name');
  if (object.apiVersion === 'apiextensions.k8s.io/v1beta1')
    object = fromLegacyDefinition(object as never) as KubeObject;
  if (isCustom(collection)) return object;
  object.apiVersion &&= ownVersionOf(object.apiVersion);
  const shape = release.schema.kind(object.apiVersion ?? '', object.kind ?? '');
  if (!shape && !collection.includes('.'))
    throw new Error(`it is of no kind of Kubernetes ${shortVersion(release.version)}`);
  return shape ? completed(shape, object) : object;
}
