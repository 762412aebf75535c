import fs from 'node:fs';
import path from 'node:path';
import { parseYaml } from '../../src/codec/yaml.ts';

/** Other projects' fixtures, which are not in this repository. Tests that need them are skipped without them. */
export const corpus = process.env.CORACLE_SHARED ? path.join(process.env.CORACLE_SHARED, 'corpus') : undefined;

export const SKIP_NOTE = corpus ? '' : ' (skipped: CORACLE_SHARED is not set)';

export function corpusFiles(folder, pattern) {
  if (!corpus) return [];
  const names = fs.readdirSync(path.join(corpus, folder), { recursive: true }).filter((name) => pattern.test(name));
  return names.sort().map((name) => path.join(corpus, folder, name));
}

/** The Kubernetes objects in a file. Some files are templates, which have none. */
export function objectsIn(file) {
  let documents;
  try {
    documents = parseYaml(fs.readFileSync(file, 'utf8'));
  } catch {
    return [];
  }
  const objects = documents.flatMap(({ value }) => (value?.kind === 'List' ? value.items : [value]));
  return objects.filter((object) => typeof object?.apiVersion === 'string' && typeof object.kind === 'string');
}
