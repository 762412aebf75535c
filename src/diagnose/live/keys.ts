// The keys of Secrets and ConfigMaps, which a list of their metadata lacks. No value is kept.
import type { ConfigMap } from '../../api/generated/core-v1.ts';
import { keyOf } from '../../api/object.ts';
import { groupBy } from '../../base/group-by.ts';
import { isObject } from '../../base/json.ts';
import type { Client } from '../../client/client.ts';
import type { Dumped } from '../input/objects.ts';
import { podReferences } from '../objects/references/pod-references.ts';
import { templateOf } from '../objects/workloads.ts';
import { subjectOf } from '../sourced-object.ts';
import { holdsData } from './lists.ts';

const MAX_FETCHED = 200;

const managedKeys = ({ metadata }: Dumped): string[] =>
  (metadata.managedFields ?? [])
    .flatMap(({ fieldsV1 }) => (isObject(fieldsV1) ? [fieldsV1['f:data'], fieldsV1['f:binaryData']] : []))
    .flatMap((fields) => (isObject(fields) ? Object.keys(fields) : []))
    .flatMap((field) => (field.startsWith('f:') ? field.slice(2) : []));

/**
 * Gives each its keys, with empty values. One is fetched only if a pod needs a key that its managedFields do not show.
 * One that cannot be is taken to have what is needed, and the number of those is returned.
 */
export async function addKeys(client: Client, objects: readonly Dumped[]): Promise<number> {
  const needs = objects.flatMap((object) => {
    const spec = templateOf(object)?.spec;
    return (spec ? podReferences(spec) : []).flatMap(({ kind, name, keys = [], optional }) =>
      optional
        ? []
        : keys.map(({ key }) => ({ key, of: `${kind} ${keyOf({ namespace: object.metadata.namespace, name })}` })),
    );
  });
  const needed = groupBy(needs, ({ of }) => of);
  let fetched = 0;
  let unchecked = 0;
  for (const object of objects.filter(holdsData)) {
    const wanted = needed.get(subjectOf(object))?.map(({ key }) => key) ?? [];
    let keys = managedKeys(object);
    if (wanted.some((key) => !keys.includes(key))) {
      const api = client.resource<ConfigMap>('v1', object.kind);
      const whole = fetched++ < MAX_FETCHED ? await api.get(object.metadata).catch(() => undefined) : undefined;
      keys = whole ? Object.keys({ ...whole.data, ...whole.binaryData }) : wanted;
      unchecked += Number(!whole);
    }
    object.data = Object.fromEntries(keys.map((key) => [key, '']));
  }
  return unchecked;
}
