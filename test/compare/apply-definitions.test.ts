import { comparisons } from '../harness/compare.ts';
import { DEFINITIONS, version } from './definitions.ts';

const compare = comparisons(import.meta.filename);
const text = { type: 'string' };

compare('a CRD is applied with whatever its schema has in the fields that take several forms', async (api) => {
  const group = `${api.ns}.example.com`;
  for (const field of [
    { type: 'array', items: text },
    { type: 'array', items: { type: 'array', items: { type: 'object', additionalProperties: text } } },
    { type: 'array', items: { ...text, unknown: 1 } },
    { type: 'array', items: [text] },
    { type: 'array', items: text, additionalItems: false },
    { type: 'object', additionalProperties: text },
    { type: 'object', additionalProperties: true },
    { type: 'object', dependencies: { a: ['b'] } },
  ]) {
    await api.patch(`${DEFINITIONS}/things.${group}?fieldManager=a&dryRun=All`, 'apply', {
      apiVersion: 'apiextensions.k8s.io/v1',
      kind: 'CustomResourceDefinition',
      metadata: { name: `things.${group}` },
      spec: {
        group,
        scope: 'Namespaced',
        names: { plural: 'things', kind: 'Thing' },
        versions: [version('v1', { field })],
      },
    });
  }
});
