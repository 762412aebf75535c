// Rewrites src/api/generated/ from upstream's kube-apiserver: `npm run generate`.
import fs from 'node:fs';
import { DEFAULT_VERSION } from '../../src/api/version.ts';
import { oneRowPerLine, readTable } from './read-table.ts';
import { typeScriptFiles } from './typescript.ts';

const table = await readTable(DEFAULT_VERSION);
const files = typeScriptFiles(table).set(
  'schema.json',
  `{"packages":{\n${oneRowPerLine(table.packages)}\n},"messages":{\n${oneRowPerLine(table.messages)}\n}}\n`,
);

const folder = new URL('../../src/api/generated/', import.meta.url);
for (const name of fs.readdirSync(folder)) if (name.endsWith('.ts')) fs.rmSync(new URL(name, folder));
for (const [name, text] of files) fs.writeFileSync(new URL(name, folder), text);
console.log(`${Object.keys(table.messages).length} messages in ${Object.keys(table.packages).length} packages`);
