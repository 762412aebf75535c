// The custom resources of the corpus, as samples.
import { setTimeout as sleep } from 'node:timers/promises';
import { customResources } from '../../src/resources/custom/resource.ts';
import { DEFINITIONS, established } from '../compare/definitions.ts';
import { corpus, corpusFiles, objectsIn } from '../harness/shared.ts';

const SAMPLES_OF_EACH_KIND = 4;

/** Installs the CRDs on both servers and in `catalog`, and returns the largest samples of each kind. */
export async function installCorpus(apis, catalog) {
  if (!corpus) throw new Error('custom resources come from the corpus: set CORACLE_SHARED');
  const objects = [...corpusFiles('crds', /\.ya?ml$/), ...corpusFiles('gateway-examples/valid', /\.yaml$/)].flatMap(
    objectsIn,
  );
  for (const definition of objects.filter(({ kind }) => kind === 'CustomResourceDefinition')) {
    await Promise.all(apis.map((api) => api.post(DEFINITIONS, definition)));
  }
  const list = async (api) => (await api.get(DEFINITIONS)).body.items;
  while (!(await list(apis[0])).every(established)) await sleep(500);
  for (const definition of await list(apis[1]))
    for (const resource of customResources(definition, {})) catalog.add(resource);

  const counts = new Map();
  const isWanted = ({ apiVersion, kind }) => {
    const resource = catalog.byKind(apiVersion, kind);
    return (
      resource?.custom?.served &&
      counts.set(resource, (counts.get(resource) ?? 0) + 1).get(resource) <= SAMPLES_OF_EACH_KIND
    );
  };
  const largestFirst = objects.toSorted((a, b) => JSON.stringify(b).length - JSON.stringify(a).length);
  return largestFirst
    .filter(isWanted)
    .map((sample) => ({ ...sample, metadata: { name: 'unnamed', ...sample.metadata, namespace: undefined } }));
}
