import type { IngressClass, IngressClassParametersReference } from '../../api/generated/networking-v1.ts';
import { byteLength } from '../../api/go-format.ts';
import { qualify } from '../../api/object.ts';
import type { Check } from '../../api/validation/check.ts';
import { dnsLabel, dnsSubdomain, patternMessage } from '../../api/validation/formats.ts';
import { validateMetadata, validateMetadataUpdate } from '../../api/validation/metadata.ts';
import { defineResource } from '../../registry/resource.ts';
import { ageColumn, nameColumn } from '../columns.ts';
import { validateTypedReference } from './ingress-rules.ts';
import { specGeneration } from './spec-generation.ts';

const MAX_CONTROLLER_BYTES = 250;

function validateController(controller: string, at: Check): void {
  if (byteLength(controller) > MAX_CONTROLLER_BYTES) at.tooLong(MAX_CONTROLLER_BYTES);
  if (!at.present(controller)) return;
  const slash = controller.indexOf('/');
  const path = controller.slice(slash + 1);
  if (slash < 1 || !path) {
    at.invalid(controller, 'must be a domain-prefixed path (such as "acme.io/foo")');
    return;
  }
  at.format(controller.slice(0, slash), dnsSubdomain);
  if (!/^[-\w/.~%!$&'()*+,;=:]+$/.test(path))
    at.invalid(path, patternMessage('Invalid path', "[A-Za-z0-9/\\-._~%!$&'()*+,;=:]+"));
}

function validateParameters(parameters: IngressClassParametersReference, at: Check): void {
  const { scope, namespace } = parameters;
  validateTypedReference({ apiGroup: null, ...parameters }, at);
  at.field('scope').oneOf(scope ?? '', ['Cluster', 'Namespace']);
  if (namespace === undefined) {
    if (scope === 'Namespace') at.field('namespace').required("`parameters.scope` is set to 'Namespace'");
  } else if (scope === 'Namespace') at.field('namespace').format(namespace, dnsLabel);
  else if (scope === 'Cluster') at.field('namespace').forbidden("`parameters.scope` is set to 'Cluster'");
}

export const ingressClasses = defineResource<IngressClass>({
  group: 'networking.k8s.io',
  version: 'v1',
  kind: 'IngressClass',
  plural: 'ingressclasses',
  namespaced: false,
  defaults({ spec: { parameters } }) {
    if (parameters) parameters.scope ??= 'Cluster';
  },
  ...specGeneration<IngressClass>('networking.v1.IngressClassSpec'),
  validate({ metadata, spec }, at) {
    validateMetadata(metadata, at, dnsSubdomain, false);
    validateController(spec.controller ?? '', at.field('spec.controller'));
    if (spec.parameters) validateParameters(spec.parameters, at.field('spec.parameters'));
  },
  validateUpdate(object, old, at, context) {
    validateMetadataUpdate(object.metadata, old.metadata, at);
    at.field('spec.controller').immutable(object.spec.controller ?? '', old.spec.controller);
    this.validate(object, at, context);
  },
  columns: [
    nameColumn,
    { name: 'Controller', cell: ({ spec }) => spec.controller },
    {
      name: 'Parameters',
      cell: ({ spec: { parameters: to } }) => (to ? `${qualify(to.kind, to.apiGroup ?? '')}/${to.name}` : '<none>'),
    },
    ageColumn,
  ],
});
