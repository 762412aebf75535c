// The custom resources of real operators. They are other people's data, so none of these sequences is ever kept.

import { kindShape } from '../../../src/api/schema.ts';
import { normalize } from '../../../src/codec/normalize.ts';
import { Catalog } from '../../../src/registry/catalog.ts';
import { customResources } from '../../../src/resources/custom/resource.ts';
import { DEFINITIONS, established } from '../../compare/definitions.ts';
import { corpus, corpusFiles, objectsIn } from '../../harness/shared.ts';
import { drawSubjects, subjectsOf } from '../generate/sample-subjects.ts';
import { randomSteps } from '../generate/steps.ts';
import { playOnCollection } from '../play/collection.ts';
import { paced } from '../play/seconds.ts';

const SAMPLES_OF_EACH_KIND = 4;

function readCorpus() {
  const files = [...corpusFiles('crds', /\.ya?ml$/), ...corpusFiles('gateway-examples/valid', /\.yaml$/)];
  const objects = files.flatMap(objectsIn);
  // Nothing serves their conversion webhooks.
  const definitions = objects
    .filter(({ kind }) => kind === 'CustomResourceDefinition')
    .map((definition) => ({ ...definition, spec: { ...definition.spec, conversion: undefined } }));
  const shape = kindShape('apiextensions.k8s.io/v1', 'CustomResourceDefinition');
  const accepted = (definition) =>
    normalize(shape, { ...definition, status: { acceptedNames: definition.spec.names } });
  const catalog = new Catalog(() => definitions.flatMap((definition) => customResources(accepted(definition), {})));

  const counts = new Map();
  const isWanted = ({ apiVersion, kind }) => {
    const resource = catalog.byKind(apiVersion, kind);
    if (!resource?.served || !resource.namespaced) return false;
    return counts.set(resource, (counts.get(resource) ?? 0) + 1).get(resource) <= SAMPLES_OF_EACH_KIND;
  };
  const samples = objects
    .filter(({ kind }) => kind !== 'CustomResourceDefinition')
    .toSorted((a, b) => JSON.stringify(b).length - JSON.stringify(a).length)
    .filter(isWanted)
    .map((sample) => ({ ...sample, metadata: { name: 'unnamed', ...sample.metadata, namespace: undefined } }));
  return { definitions, groups: subjectsOf(JSON.parse(JSON.stringify(samples)), catalog) };
}

let read;

export const family = {
  share: corpus ? 6 : 0,
  concurrency: 6,
  prepare() {
    read = readCorpus();
  },
  async install(api) {
    for (const definition of read.definitions) await api.quiet.post(DEFINITIONS, definition);
    for (const { metadata } of read.definitions) await api.until(`${DEFINITIONS}/${metadata.name}`, established, 120);
  },
  generate(random) {
    const subjects = drawSubjects(random, read.groups);
    return { path: subjects[0].path, steps: randomSteps(random, subjects) };
  },
  ...paced((sequence, api, tick) => playOnCollection(sequence, api, undefined, tick)),
};
