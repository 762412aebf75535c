// Rewrites src/api/generated/ from upstream's kube-apiserver: `npm run generate`.
import fs from 'node:fs';
import { upstreamBinary } from '../upstream/binaries.ts';
import { readMessages } from './descriptors.ts';
import { Elf } from './elf.ts';
import { readGoStructs } from './go-types.ts';
import { fetchSchemas } from './openapi.ts';
import { buildTable } from './table.ts';
import { typeScriptFiles } from './typescript.ts';

const executable = fs.readFileSync(upstreamBinary('kube-apiserver'));
const table = buildTable(readGoStructs(new Elf(executable)), readMessages(executable), await fetchSchemas());

const oneRowPerLine = (rows: object): string =>
  Object.entries(rows)
    .map(([id, row]) => `${JSON.stringify(id)}:${JSON.stringify(row)}`)
    .join(',\n');
const files = typeScriptFiles(table).set(
  'schema.json',
  `{"packages":{\n${oneRowPerLine(table.packages)}\n},"messages":{\n${oneRowPerLine(table.messages)}\n}}\n`,
);

const folder = new URL('../../src/api/generated/', import.meta.url);
for (const name of fs.readdirSync(folder)) if (name.endsWith('.ts')) fs.rmSync(new URL(name, folder));
for (const [name, text] of files) fs.writeFileSync(new URL(name, folder), text);
console.log(`${Object.keys(table.messages).length} messages in ${Object.keys(table.packages).length} packages`);
