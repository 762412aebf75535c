import type { Namespace } from '../../api/generated/core-v1.ts';
import type { Check } from '../../api/validation/check.ts';
import { dnsLabel, qualifiedName } from '../../api/validation/formats.ts';
import { validateFinalizerDomain, validateMetadata, validateMetadataUpdate } from '../../api/validation/metadata.ts';
import { ALL_VERBS, defineResource } from '../../registry/resource.ts';
import { ageColumn, nameColumn } from '../columns.ts';

function validateFinalizer(finalizer: string, at: Check): void {
  at.format(finalizer, qualifiedName);
  validateFinalizerDomain(finalizer, at);
}

export const namespaces = defineResource<Namespace>({
  group: '',
  version: 'v1',
  kind: 'Namespace',
  plural: 'namespaces',
  shortNames: ['ns'],
  namespaced: false,
  verbs: ALL_VERBS.filter((verb) => verb !== 'deletecollection'),
  defaults({ metadata, status }) {
    if (metadata.name) metadata.labels = { ...metadata.labels, 'kubernetes.io/metadata.name': metadata.name };
    status.phase ||= 'Active';
  },
  prepareCreate(draft) {
    draft.status = { phase: 'Active' };
    const { finalizers = [] } = draft.spec;
    if (!finalizers.includes('kubernetes')) draft.spec.finalizers = [...finalizers, 'kubernetes'];
  },
  prepareUpdate(draft, old) {
    draft.spec = old.spec;
    draft.status = old.status;
  },
  resetFields: [['status']],
  validate({ metadata, spec }, at) {
    validateMetadata(metadata, at, dnsLabel, false);
    for (const finalizer of spec.finalizers ?? []) validateFinalizer(finalizer, at.field('spec.finalizers'));
  },
  validateUpdate(namespace, old, at, context) {
    this.validate(namespace, at, context);
    validateMetadataUpdate(namespace.metadata, old.metadata, at);
  },
  markTerminating(draft) {
    draft.status.phase = 'Terminating';
  },
  holdsDeletion: ({ spec }) => Boolean(spec.finalizers?.length),
  returnsDeletedObject: true,
  columns: [nameColumn, { name: 'Status', cell: ({ status }) => status.phase }, ageColumn],
  selectableFields: { 'status.phase': ({ status }) => status.phase ?? '' },
  unknownFieldMessage: (field) => `field label not supported: ${field}`,
  subresources: {
    finalize: {
      type: 'stored',
      verbs: ['update'],
      tabular: false,
      resetFields: [['status']],
      prepareUpdate(draft, old) {
        draft.status = old.status;
      },
      validateUpdate({ metadata, spec }, old, at) {
        validateMetadataUpdate(metadata, old.metadata, at);
        at.field('spec.finalizers').each(spec.finalizers, validateFinalizer);
      },
    },
    status: {
      type: 'stored',
      resetFields: [['spec']],
      prepareUpdate(draft, old) {
        draft.spec = old.spec;
      },
      validateUpdate({ metadata, status: { phase } }, old, at) {
        validateMetadataUpdate(metadata, old.metadata, at);
        const [expected, timestamp] = metadata.deletionTimestamp ? ['Terminating', 'not empty'] : ['Active', 'empty'];
        if (phase !== expected) {
          at.field('status.Phase').invalid(phase, `may only be '${expected}' if \`deletionTimestamp\` is ${timestamp}`);
        }
      },
    },
  },
});
