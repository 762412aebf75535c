import { comparisons } from '../harness/compare.ts';
import { DEFINITIONS, established } from './definitions.ts';
import { bodyOf, YAML_CASES } from './yaml-cases.ts';

const compare = comparisons(import.meta.filename);
const NOTES = '/apis/yaml.example.com/v1/notes';
const YAML = { 'content-type': 'application/yaml' };

/** Notes keep whatever they are given. */
async function defineNotes(api) {
  const openAPIV3Schema = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true };
  const versions = [{ name: 'v1', served: true, storage: true, schema: { openAPIV3Schema } }];
  const spec = { group: 'yaml.example.com', scope: 'Cluster', names: { plural: 'notes', kind: 'Note' }, versions };
  await api.quiet.post(DEFINITIONS, { metadata: { name: 'notes.yaml.example.com' }, spec });
  await api.until(`${DEFINITIONS}/notes.yaml.example.com`, established);
  await api.until(NOTES, (_, code) => code === 200);
}

/** Where upstream reads ahead before it complains, it names another fault or line. Only the refusal is compared. */
const WORDED_OTHERWISE = new Set(['a: &x 1\nb: &y *x\n', 'a: [?]\n']);

async function ask(api, label, body, isWorded = true) {
  const created = await api.quiet.post(`${NOTES}?dryRun=All`, body, YAML);
  const applied = await api.quiet.patch(`${NOTES}/a?dryRun=All&fieldManager=a`, 'apply', body);
  const { apiVersion: _version, kind: _kind, metadata: _metadata, ...fields } = created.body;
  const outcome = created.status === 201 ? fields : isWorded && created.body.message;
  api.note(JSON.stringify(label.slice(0, 80)), [created.status, applied.status, outcome, ...created.warnings]);
}

for (const [group, texts] of Object.entries(YAML_CASES)) {
  compare(group, async (api) => {
    await defineNotes(api);
    for (const text of texts) await ask(api, text, bodyOf(text), !WORDED_OTHERWISE.has(text));
  });
}

compare('encodings', async (api) => {
  await defineNotes(api);
  const text = bodyOf('a: é😀\n');
  const wide = (prefix) => Buffer.from(prefix + text, 'utf16le');
  await ask(api, 'UTF-16LE', wide('\ufeff'));
  await ask(api, 'UTF-16BE', wide('\ufeff').swap16());
  await ask(api, 'UTF-16 without a mark', wide(''), false);
  await ask(api, 'Latin-1', Buffer.from(bodyOf('a: ü\n'), 'latin1'));
  await ask(api, 'Latin-1 in JSON', Buffer.from(bodyOf('{FIELDS, "a": "é"}'), 'latin1'), false);
});

compare('aliases up to their limit', async (api) => {
  await defineNotes(api);
  const list = (count, item) => `[${Array(count).fill(item)}]`;
  for (const count of [10, 100, 150, 400]) {
    const body = bodyOf(`a: &x ${list(300, 'b')}\nc: ${list(count, '*x')}\n`);
    api.note(`${count}`, (await api.quiet.post(`${NOTES}?dryRun=All`, body, YAML)).status);
  }
});
