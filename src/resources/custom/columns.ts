import type { CustomResourceColumnDefinition } from '../../api/generated/apiextensions-v1.ts';
import { goJson } from '../../api/go-format.ts';
import type { KubeObject } from '../../api/object.ts';
import { age } from '../../api/time.ts';
import { perObject } from '../../base/lazy.ts';
import { withSortedKeys } from '../../codec/prune.ts';
import type { Column } from '../../registry/resource.ts';
import { nameColumn } from '../columns.ts';
import { compileJsonPath } from './json-path.ts';

const ONLY_AGE: CustomResourceColumnDefinition[] = [
  { name: 'Age', type: 'date', jsonPath: '.metadata.creationTimestamp' },
];

const isNumber = (value: unknown): value is number | bigint => typeof value === 'number' || typeof value === 'bigint';

function cellOf(type: string, value: unknown, now: number): unknown {
  if (value === undefined) return null;
  if (type === 'string')
    return value === null ? '<no value>' : typeof value === 'object' ? goJson(withSortedKeys(value)) : String(value);
  if (type === 'boolean') return typeof value === 'boolean' ? value : null;
  if (type !== 'date')
    return !isNumber(value) ? null : type === 'integer' && typeof value === 'number' ? Math.trunc(value) : value;
  if (typeof value !== 'string') return null;
  return value && !(/^\d{4}-\d\d-\d\dT/.test(value) && Date.parse(value)) ? '<invalid>' : age(value, now);
}

/** Forks have the same definitions, and so share the columns. */
const columnsOf = perObject((definitions: CustomResourceColumnDefinition[]): Column<KubeObject>[] => {
  const columns: Column<KubeObject>[] = [nameColumn];
  for (const { jsonPath, type, description, ...column } of definitions) {
    const find = compileJsonPath(jsonPath);
    // Upstream also gives up on the columns from the first that it cannot read.
    if (!find) break;
    columns.push({
      ...column,
      type: type as Column<KubeObject>['type'],
      description: description || `Custom resource definition column (in JSONPath format): ${jsonPath}`,
      cell: (object, now) => cellOf(type, find(object)[0], now),
    });
  }
  return columns;
});

export const printerColumns = (definitions = ONLY_AGE): Column<KubeObject>[] => columnsOf(definitions);
