// For the objects that every cluster starts with. They skip the write path, which would add too much to start-up.

import { keyOf, type ObjectMeta } from '../api/object.ts';
import { formatTime } from '../api/time.ts';
import { isObject } from '../base/json.ts';
import type { Random } from '../base/random.ts';

/** Every field of a value whose lists are all atomic. `implicit` names the structs that exist even when not set. */
function fieldsOf(value: object, implicit: readonly string[]): Record<string, object> {
  const members = Object.entries(value).filter(([, member]) => member !== undefined);
  return Object.fromEntries(
    members
      .sort(([a], [b]) => (a < b ? -1 : 1))
      .map(([name, member]) => [
        `f:${name}`,
        isObject(member) ? { ...(!implicit.includes(name) && { '.': {} }), ...fieldsOf(member, implicit) } : {},
      ]),
  );
}

export interface Authorship {
  manager: string;
  now: number;
  random: Random;
  /** Structs besides `metadata` and `spec` that are not pointers. */
  implicit?: readonly string[];
}

/** An object in stored form, as if `manager` had created it. The fields of `content` must be in their stored order. */
export function readyMade<Content extends object>(
  type: { kind: string; apiVersion: string },
  { name, namespace, generation, ...maps }: ObjectMeta,
  content: Content,
  { manager, now, random, implicit = [] }: Authorship,
): typeof type & { metadata: ObjectMeta } & Content {
  const time = formatTime(now);
  const owned = Object.keys(maps).length ? { metadata: maps, ...content } : content;
  const fieldsV1 = fieldsOf(owned, ['metadata', 'spec', ...implicit]);
  const metadata: ObjectMeta = {
    name,
    ...(namespace && { namespace }),
    uid: random.stream(`default ${type.kind} uid`, keyOf({ namespace, name })).uuid(),
    ...(generation && { generation }),
    creationTimestamp: time,
    ...maps,
    managedFields: [
      { manager, operation: 'Update', apiVersion: type.apiVersion, time, fieldsType: 'FieldsV1', fieldsV1 },
    ],
  };
  return { ...type, metadata, ...content };
}
