import type { ManagedFieldsEntry } from '../api/generated/meta-v1.ts';
import type { KubeObject } from '../api/object.ts';
import type { StructShape } from '../api/shape.ts';
import { formatTime } from '../api/time.ts';
import { perObject } from '../base/lazy.ts';
import { type FieldPaths, type FieldSet, setOfPaths, withoutSubtrees } from './field-set.ts';

/** One version of the endpoint that is being written to. */
export interface Version {
  shape: StructShape;
  /** Nobody comes to own these through this endpoint. */
  resetFields?: FieldPaths;
}

/** Who is writing, and through what. */
export interface Writer {
  manager: string;
  subresource: string;
  apiVersion: string;
  /** In milliseconds. */
  now: number;
  /** A custom resource may not fit its schema, and has no way to forget a version that is gone. */
  isCustom?: boolean;
  /** Nothing for a version that is gone. */
  version(apiVersion: string): Version | undefined;
  /** Called only when a manager is recorded in another version. */
  convert(object: KubeObject, apiVersion: string): Promise<KubeObject>;
}

export function ownVersion(writer: Writer): Version {
  const version = writer.version(writer.apiVersion);
  if (!version) throw new Error(`the writer does not know its own version, ${writer.apiVersion}`);
  return version;
}

/** The writer's entry, as yet without fields. */
export function entryFor({ manager, apiVersion, subresource, now }: Writer, operation: string): ManagedFieldsEntry {
  return { manager: manager || 'unknown', operation, apiVersion, time: formatTime(now), subresource };
}

const rootsOf = perObject(setOfPaths);

/** The part of a set that the endpoint can change. */
export function writable(set: FieldSet | undefined, { resetFields }: Version): FieldSet | undefined {
  return resetFields ? withoutSubtrees(set, rootsOf(resetFields)) : set;
}
