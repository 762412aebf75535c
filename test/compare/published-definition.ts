import { version } from './definitions.ts';

const text = { type: 'string' };
const open = { 'x-kubernetes-preserve-unknown-fields': true };

const spec = {
  type: 'object',
  required: ['name', 'maybe'],
  'x-kubernetes-validations': [{ rule: 'has(self.name)', message: 'needs a name' }],
  properties: {
    name: { ...text, maxLength: 10, pattern: '^a', enum: ['a', 'ab'], default: 'a', title: 'Name', example: 'a' },
    replicas: { type: 'integer', format: 'int32', minimum: 1, exclusiveMinimum: true },
    maybe: { ...text, nullable: true },
    maybeObject: { type: 'object', nullable: true, required: ['a'], properties: { a: text } },
    maybeList: { type: 'array', nullable: true, items: text },
    maybeValues: { type: 'object', required: ['a'], additionalProperties: { ...text, nullable: true } },
    port: { 'x-kubernetes-int-or-string': true },
    spelledPort: { 'x-kubernetes-int-or-string': true, anyOf: [{ type: 'integer' }, text] },
    anything: open,
    openObject: { type: 'object', ...open, required: ['a'], properties: { a: text } },
    openList: { type: 'array', ...open, items: text },
    embedded: { type: 'object', 'x-kubernetes-embedded-resource': true, properties: { spec: text } },
    openEmbedded: { type: 'object', 'x-kubernetes-embedded-resource': true, ...open },
    choice: { type: 'object', properties: { a: text, b: text }, oneOf: [{ required: ['a'] }, { required: ['b'] }] },
    bounded: { ...text, allOf: [{ minLength: 1 }], not: { enum: ['x'] }, format: 'unheard-of' },
    keyed: {
      type: 'array',
      'x-kubernetes-list-type': 'map',
      'x-kubernetes-list-map-keys': ['a'],
      items: { type: 'object', required: ['a'], properties: { a: text }, 'x-kubernetes-map-type': 'atomic' },
    },
  },
};

/** A CRD's versions, with each thing that is published otherwise than it is written. */
export const RICH = [
  version(
    'v1',
    { spec, status: { type: 'object', properties: { replicas: { type: 'integer' } } } },
    {
      subresources: {
        status: {},
        scale: { specReplicasPath: '.spec.replicas', statusReplicasPath: '.status.replicas' },
      },
      selectableFields: [{ jsonPath: '.spec.name' }],
    },
  ),
  { name: 'v2', served: true, storage: false, schema: { openAPIV3Schema: { type: 'object', ...open } } },
];
