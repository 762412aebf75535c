import fs from 'node:fs';
import type { SchemaTable } from '../../src/api/schema-table.ts';
import type { KubernetesVersion } from '../../src/api/version.ts';
import { upstreamBinary } from '../upstream/binaries.ts';
import { readMessages } from './descriptors.ts';
import { Elf } from './elf.ts';
import { readGoStructs } from './go-types.ts';
import { fetchSchemas } from './openapi.ts';
import { buildTable } from './table.ts';

export async function readTable(release: KubernetesVersion): Promise<SchemaTable> {
  const executable = fs.readFileSync(upstreamBinary('kube-apiserver', release));
  return buildTable(readGoStructs(new Elf(executable)), readMessages(executable), await fetchSchemas(release));
}

/** The members of a JSON object, so that a changed row is a small diff. */
export const oneRowPerLine = (rows: object): string =>
  Object.entries(rows)
    .map(([id, row]) => `${JSON.stringify(id)}:${JSON.stringify(row)}`)
    .join(',\n');
