import type { PodTemplate } from '../../api/generated/core-v1.ts';
import { formatSelector } from '../../api/label-selector.ts';
import { dnsSubdomain } from '../../api/validation/formats.ts';
import { validateMetadata, validateMetadataUpdate } from '../../api/validation/metadata.ts';
import { defineResource } from '../../registry/resource.ts';
import { nameColumn, orNone } from '../columns.ts';
import { raiseGeneration, sameMeaning } from '../generation.ts';
import { containerColumns, templateWarnings } from '../workload.ts';
import { defaultPodTemplate } from './defaults.ts';
import { validatePodTemplate } from './template.ts';

export const podTemplates = defineResource<PodTemplate>({
  group: '',
  version: 'v1',
  kind: 'PodTemplate',
  plural: 'podtemplates',
  namespaced: true,
  defaults: ({ template }, release) => defaultPodTemplate(template, release),
  prepareCreate({ metadata }) {
    metadata.generation = 1;
  },
  prepareUpdate(draft, old) {
    if (!sameMeaning('core.v1.PodTemplateSpec', draft.template, old.template)) raiseGeneration(draft, old);
  },
  validate({ metadata, template }, at) {
    validateMetadata(metadata, at, dnsSubdomain, true);
    validatePodTemplate(template, at.field('template'));
  },
  validateUpdate({ metadata, template }, old, at) {
    validateMetadataUpdate(metadata, old.metadata, at);
    validatePodTemplate(template, at.field('template'));
  },
  warnings: (object, old, release) => templateWarnings(object, old, object.template, release, 'template.'),
  returnsDeletedObject: true,
  columns: [
    nameColumn,
    ...containerColumns<PodTemplate>(({ template }) => template, 0),
    { name: 'Pod Labels', cell: ({ template }) => orNone(formatSelector({ matchLabels: template.metadata.labels })) },
  ],
});
