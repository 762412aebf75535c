// Installs the corpus's CRDs, as an operator's test suite does before its first test.
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseYaml } from '../src/codec/yaml.ts';
import { connect } from '../tools/upstream/connection.ts';

interface Definition {
  kind: string;
  spec: { group: string; names: { plural: string }; versions: { name: string; storage: boolean }[] };
}

/** Empty without `CORACLE_SHARED`. */
export function readDefinitions(): Definition[] {
  if (!process.env.CORACLE_SHARED) return [];
  const folder = path.join(process.env.CORACLE_SHARED, 'corpus', 'crds');
  const files = fs
    .readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .filter((name) => /\.ya?ml$/.test(name) && !name.includes('samples'));
  const documents = files.flatMap((name) => parseYaml(fs.readFileSync(path.join(folder, name), 'utf8')));
  return documents
    .map(({ value }) => value as Definition)
    .filter((object) => object?.kind === 'CustomResourceDefinition');
}

/** Creates them one by one, and then waits until each can be listed. Resolves to the milliseconds that took. */
export async function installDefinitions(kubeconfig: string, definitions: Definition[]): Promise<number> {
  const api = connect(kubeconfig);
  const bodies = definitions.map((definition) => JSON.stringify(definition));
  const began = performance.now();
  for (const body of bodies) {
    const answer = await api.send('POST', '/apis/apiextensions.k8s.io/v1/customresourcedefinitions', body);
    if (answer.status !== 201) throw new Error(`a CRD was refused: ${answer.body.subarray(0, 300)}`);
  }
  for (const { spec } of definitions) {
    const collection = `/apis/${spec.group}/${spec.versions.find(({ storage }) => storage)?.name}/${spec.names.plural}`;
    for (let tries = 0; (await api.send('GET', `${collection}?limit=1`)).status !== 200; tries++) {
      if (tries === 3000) throw new Error(`${collection} was never served`);
      await sleep(10);
    }
  }
  api.close();
  return performance.now() - began;
}
