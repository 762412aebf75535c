import type { Stream } from '../base/random.ts';
import type { ListMeta, ObjectMeta, Status } from './generated/meta-v1.ts';

/** What every stored object has. Objects that a cluster hands out are shared: never modify one. */
export interface KubeObject {
  apiVersion?: string;
  kind?: string;
  metadata: ObjectMeta;
}

/** An object of a kind that has no generated type. */
export type Unstructured = KubeObject & Record<string, unknown>;

export interface List<T> {
  apiVersion?: string;
  kind?: string;
  metadata: ListMeta;
  items: T[];
}

/** An object as it is written: any field may be left out. */
export type Input<T> = T extends (infer Item)[]
  ? Input<Item>[]
  : T extends object
    ? { [Key in keyof T]?: Input<T[Key]> }
    : T;

export interface WatchEvent<T> {
  type: 'ADDED' | 'MODIFIED' | 'DELETED' | 'BOOKMARK';
  object: T;
}

export interface User {
  name: string;
  uid?: string;
  groups: readonly string[];
  extra?: Record<string, string[]>;
}

export interface GroupResource {
  group: string;
  /** Such as `deployments`. */
  plural: string;
}

export type { ListMeta, ObjectMeta, Status };

export const apiVersionOf = (group: string, version: string): string => (group ? `${group}/${version}` : version);

export function splitApiVersion(apiVersion: string): { group: string; version: string } {
  const slash = apiVersion.indexOf('/');
  return { group: slash < 0 ? '' : apiVersion.slice(0, slash), version: apiVersion.slice(slash + 1) };
}

/** `name.group`, or the name alone in the core group. */
export const qualify = (name: string, group: string): string => (group ? `${name}.${group}` : name);

/** `namespace/name`, or the name alone for a cluster-scoped object. */
export function keyOf({ namespace, name = '' }: { namespace?: string; name?: string }): string {
  return namespace ? `${namespace}/${name}` : name;
}

/** Upstream's alphabet for generated names, which has no vowels so that it spells no words. */
export const NAME_ALPHABET = 'bcdfghjklmnpqrstvwxz2456789';

export function generateName(prefix: string, stream: Stream): string {
  let name = prefix.slice(0, 58);
  for (let count = 0; count < 5; count++) name += NAME_ALPHABET[stream.below(NAME_ALPHABET.length)];
  return name;
}
