import type { Secret } from '../../api/generated/core-v1.ts';
import type { KubeObject } from '../../api/object.ts';
import { kindShape } from '../../api/schema.ts';
import { isObject } from '../../base/json.ts';
import type { Dumped } from '../input/objects.ts';
import type { SourcedObject } from '../sourced-object.ts';

/** An object under judgement. One of a built-in kind has been normalized, but may lack its defaults. */
export type Item<T = KubeObject> = SourcedObject<T & { apiVersion: string; kind: string }>;

export const MINUTE = 60_000;

/** 0 if there is none. */
export const timeOf = (text: unknown): number => (typeof text === 'string' && Math.max(0, Date.parse(text))) || 0;

export const createdAt = ({ object }: Item): number => timeOf(object.metadata.creationTimestamp);

export const isCustom = ({ object: { apiVersion, kind } }: Item): boolean => !kindShape(apiVersion, kind);

/** What is kept of a Secret: its identity and its keys. Annotations can hold a copy of the values. */
export function outlineOf(secret: KubeObject): Dumped {
  const { data, stringData, type } = secret as Secret;
  const { annotations: _, ...metadata } = secret.metadata;
  const keys = [data, stringData].flatMap((values) => (isObject(values) ? Object.keys(values) : []));
  return { apiVersion: 'v1', kind: 'Secret', metadata, type, data: Object.fromEntries(keys.map((key) => [key, ''])) };
}
