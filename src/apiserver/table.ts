import type { Table, TableRow } from '../api/generated/meta-v1.ts';
import type { KubeObject, ListMeta } from '../api/object.ts';
import { subresourceOf } from '../registry/endpoint.ts';
import type { ApiRequest } from '../registry/request.ts';
import type { Column, Resource } from '../registry/resource.ts';

export interface TableOptions {
  /** Of the Table itself. */
  apiVersion: string;
  /** `Metadata` unless given. */
  includeObject: string | undefined;
  /** A watch sends the columns only once. */
  headers: boolean;
  now: number;
}

const DEFAULT_COLUMNS: readonly Column<KubeObject>[] = [
  { name: 'Name', format: 'name', cell: ({ metadata }) => metadata.name },
  { name: 'Created At', type: 'date', cell: ({ metadata }) => metadata.creationTimestamp },
];

export function metadataOnly(
  { versionAnnotations }: Resource,
  { metadata }: KubeObject,
  apiVersion: string,
): KubeObject {
  const partial = { kind: 'PartialObjectMetadata', apiVersion, metadata };
  if (!versionAnnotations) return partial;
  const kept = Object.entries(metadata.annotations ?? {}).filter(([key]) => !versionAnnotations.includes(key));
  return { ...partial, metadata: { ...metadata, annotations: kept.length ? Object.fromEntries(kept) : undefined } };
}

export interface TableMaker {
  rowOf(object: KubeObject): TableRow;
  tableOf(rows: TableRow[], metadata: ListMeta): Table;
}

export function tableMaker(request: ApiRequest, options: TableOptions): TableMaker {
  const { apiVersion, includeObject, headers, now } = options;
  const subresource = subresourceOf(request);
  const view = subresource?.type === 'view' ? subresource : undefined;
  const columns = (view ?? request.resource).columns ?? DEFAULT_COLUMNS;
  const definitions = columns
    .filter(({ name }) => name)
    .map(({ name, type = 'string', format = '', description = '', priority = 0 }) => ({
      name,
      type,
      format,
      description,
      priority,
    }));
  const rowOf = (object: KubeObject): TableRow => ({
    cells: columns.map((column) => {
      const cell = column.cell(object, now);
      return cell === undefined ? '' : cell;
    }),
    conditions: view ? undefined : request.resource.rowConditions?.(object),
    object:
      includeObject === 'None'
        ? null
        : includeObject === 'Object'
          ? object
          : metadataOnly(request.resource, object, apiVersion),
  });
  const tableOf = (rows: TableRow[], metadata: ListMeta): Table => ({
    kind: 'Table',
    apiVersion,
    metadata,
    columnDefinitions: headers ? definitions : null,
    rows: rows.length || columns !== DEFAULT_COLUMNS ? rows : null,
  });
  return { rowOf, tableOf };
}
