import type { ReplicationController } from '../../api/generated/core-v1.ts';
import { formatSelector } from '../../api/label-selector.ts';
import type { Check } from '../../api/validation/check.ts';
import { dnsSubdomain } from '../../api/validation/formats.ts';
import { validateMetadata, validateMetadataUpdate } from '../../api/validation/metadata.ts';
import { defineResource } from '../../registry/resource.ts';
import { hostnameWarnings } from '../name-warnings.ts';
import { defaultPodTemplate } from '../pod/defaults.ts';
import { validatePodTemplate } from '../pod/template.ts';
import { scaleSubresource } from '../scale.ts';
import {
  containerColumns,
  selectorColumn,
  specAndStatus,
  statusSubresource,
  templateWarnings,
  validateLongRunning,
  validateTemplateLabels,
} from '../workload.ts';
import { replicaColumns, validateReplicaStatus } from './replica-set.ts';

function validateSpec({ spec }: ReplicationController, at: Check): void {
  const { selector, template } = spec;
  at.field('minReadySeconds').nonNegative(spec.minReadySeconds);
  if (!selector) at.field('selector').required();
  at.field('replicas').nonNegative(spec.replicas);
  if (!template) {
    at.field('template').required();
    return;
  }
  validateTemplateLabels({ matchLabels: selector }, template, at.field('template'));
  validatePodTemplate(template, at.field('template'));
  validateLongRunning(template, at.field('template'), 'ReplicationController');
}

export const replicationControllers = defineResource<ReplicationController>({
  group: '',
  version: 'v1',
  kind: 'ReplicationController',
  plural: 'replicationcontrollers',
  collection: 'controllers',
  shortNames: ['rc'],
  categories: ['all'],
  namespaced: true,
  defaults({ metadata, spec }, release) {
    const labels = spec.template?.metadata.labels;
    if (labels) {
      spec.selector ??= { ...labels };
      metadata.labels ??= { ...labels };
    }
    spec.replicas ??= 1;
    if (spec.template) defaultPodTemplate(spec.template, release);
  },
  ...specAndStatus<ReplicationController>('core.v1.ReplicationControllerSpec', { replicas: 0 }),
  validate(controller, at) {
    validateMetadata(controller.metadata, at, dnsSubdomain, true);
    validateSpec(controller, at.field('spec'));
  },
  validateUpdate(controller, old, at, context) {
    this.validate(controller, at, context);
    validateMetadataUpdate(controller.metadata, old.metadata, at);
    validateSpec(controller, at.field('spec'));
  },
  warnings: (controller, old, release) => [
    ...(old ? [] : hostnameWarnings(controller)),
    // On an update, upstream warns about the template that is being replaced.
    ...templateWarnings(controller, old, (old ?? controller).spec.template, release),
  ],
  defaultPropagation: 'Orphan',
  columns: [
    ...replicaColumns,
    ...containerColumns<ReplicationController>(({ spec }) => spec.template),
    selectorColumn(({ spec }) => ({ matchLabels: spec.selector })),
  ],
  selectableFields: { 'status.replicas': ({ status }) => String(status.replicas) },
  unknownFieldMessage: (field) => `field label not supported: ${field}`,
  subresources: {
    scale: scaleSubresource(({ spec }) => formatSelector({ matchLabels: spec.selector })),
    status: statusSubresource<ReplicationController>(validateReplicaStatus),
  },
});
