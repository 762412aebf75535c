const text = { type: 'string' };

const definition = (plural, kind, versions, spec = {}) => ({
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  metadata: { name: `${plural}.samples.example.com` },
  spec: { group: 'samples.example.com', scope: 'Namespaced', names: { plural, kind }, versions, ...spec },
});

const version = (name, properties, rest = {}) => ({
  name,
  served: true,
  storage: true,
  schema: { openAPIV3Schema: { type: 'object', properties } },
  ...rest,
});

export const samples = [
  definition('widgets', 'Widget', [
    version(
      'v1',
      {
        size: { type: 'integer', minimum: 1, default: 2 },
        name: { ...text, pattern: '^a', enum: ['a'], format: 'hostname' },
      },
      {
        subresources: {
          status: {},
          scale: { specReplicasPath: '.spec.n', statusReplicasPath: '.status.n', labelSelectorPath: '.status.s' },
        },
        additionalPrinterColumns: [{ name: 'Size', type: 'integer', format: 'int32', jsonPath: '.size' }],
        selectableFields: [{ jsonPath: '.name' }],
      },
    ),
  ]),
  definition('lists', 'Listing', [
    version('v1', {
      byName: {
        type: 'array',
        'x-kubernetes-list-type': 'map',
        'x-kubernetes-list-map-keys': ['name'],
        items: { type: 'object', required: ['name'], properties: { name: text } },
      },
      port: { 'x-kubernetes-int-or-string': true, anyOf: [{ type: 'integer' }, text] },
      template: {
        type: 'object',
        'x-kubernetes-embedded-resource': true,
        'x-kubernetes-preserve-unknown-fields': true,
      },
      metadata: { type: 'object' },
    }),
  ]),
  definition(
    'gadgets',
    'Gadget',
    [
      version('v2', { a: text }),
      version(
        'v1',
        { b: { type: 'object', additionalProperties: text } },
        { storage: false, deprecated: true, deprecationWarning: 'old' },
      ),
    ],
    {
      scope: 'Cluster',
      names: { plural: 'gadgets', kind: 'Gadget', shortNames: ['gd'], categories: ['things'] },
      conversion: {
        strategy: 'Webhook',
        webhook: { clientConfig: { url: 'https://127.0.0.1:1/convert' }, conversionReviewVersions: ['v1'] },
      },
    },
  ),
];
