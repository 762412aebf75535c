import type { VolumeAttachment, VolumeAttachmentSource } from '../../api/generated/storage-v1.ts';
import { byteLength } from '../../api/go-format.ts';
import { goValue } from '../../api/go-value.ts';
import type { Check } from '../../api/validation/check.ts';
import { dnsSubdomain } from '../../api/validation/formats.ts';
import { validateMetadata } from '../../api/validation/metadata.ts';
import { defineResource } from '../../registry/resource.ts';
import { ageColumn, nameColumn } from '../columns.ts';
import { keepAllButStatus } from '../status-only.ts';
import { validateCsiDriverName } from '../volumes/shared-sources.ts';
import { defaultVolumeParts, validateInlineSpec } from '../volumes/volume-spec.ts';
import { STORAGE_KIND } from './group.ts';
import { sizeOfEntries } from './parameters.ts';

const MAX_METADATA_BYTES = 256 * 1024;
const MAX_MESSAGE_BYTES = 1024;

function validateSource(
  { persistentVolumeName: name, inlineVolumeSpec: inline }: VolumeAttachmentSource,
  at: Check,
): void {
  const rule = 'must specify exactly one of inlineVolumeSpec and persistentVolumeName';
  if (!inline) {
    if (name === undefined) at.required(rule);
    else at.field('persistentVolumeName').present(name, undefined, 'must specify non empty persistentVolumeName');
  } else if (name === undefined) validateInlineSpec(inline, at.field('inlineVolumeSpec'));
  else at.forbidden(rule);
}

function validateCommon({ metadata, spec, status }: VolumeAttachment, at: Check): void {
  validateMetadata(metadata, at, dnsSubdomain, false);
  at.field('spec.attacher').present(spec.attacher);
  validateSource(spec.source, at.field('spec.source'));
  at.field('spec.nodeName').format(spec.nodeName, dnsSubdomain);
  if (sizeOfEntries(status.attachmentMetadata) > MAX_METADATA_BYTES)
    at.field('status.attachmentMetadata').tooLong(MAX_METADATA_BYTES);
  for (const field of ['attachError', 'detachError'] as const) {
    const { message = '', errorCode } = status[field] ?? {};
    // Upstream names the other limit here.
    if (byteLength(message) > MAX_MESSAGE_BYTES) at.field(`status.${field}.message`).tooLong(MAX_METADATA_BYTES);
    at.field(`status.${field}.errorCode`).between(errorCode, 0, 2 ** 31 - 1);
  }
}

function validateUpdate(attachment: VolumeAttachment, old: VolumeAttachment, at: Check): void {
  // Upstream reports each problem twice.
  validateCommon(attachment, at);
  validateCommon(attachment, at);
  at.field('spec').immutable(attachment.spec, old.spec, goValue('storage.v1.VolumeAttachmentSpec', attachment.spec));
}

export const volumeAttachments = defineResource<VolumeAttachment>({
  ...STORAGE_KIND,
  kind: 'VolumeAttachment',
  plural: 'volumeattachments',
  requiresResourceVersion: true,
  defaults({ spec: { source } }) {
    if (source.inlineVolumeSpec) defaultVolumeParts(source.inlineVolumeSpec);
  },
  prepareCreate(draft) {
    draft.status = { attached: false };
  },
  prepareUpdate(draft, old) {
    draft.status = old.status;
  },
  resetFields: [['status']],
  validate(attachment, at) {
    validateCommon(attachment, at);
    const { attacher, source } = attachment.spec;
    validateCsiDriverName(attacher, at.field('spec.attacher'));
    if (source.persistentVolumeName !== undefined)
      at.field('spec.source.persistentVolumeName').format(source.persistentVolumeName, dnsSubdomain);
  },
  validateUpdate,
  columns: [
    nameColumn,
    { name: 'Attacher', format: 'name', cell: ({ spec }) => spec.attacher },
    { name: 'PV', cell: ({ spec }) => spec.source.persistentVolumeName ?? '' },
    { name: 'Node', cell: ({ spec }) => spec.nodeName },
    { name: 'Attached', type: 'boolean', cell: ({ status }) => status.attached },
    ageColumn,
  ],
  subresources: {
    status: {
      type: 'stored',
      resetFields: [['metadata'], ['spec']],
      prepareUpdate(draft, old) {
        keepAllButStatus(draft, old);
        draft.metadata.deletionTimestamp = old.metadata.deletionTimestamp;
      },
      validateUpdate,
    },
  },
});
