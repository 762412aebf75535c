import type { ConfigMap } from '../../api/generated/core-v1.ts';
import { byteLength } from '../../api/go-format.ts';
import { NULL_BYTES, sentEmpty } from '../../api/sent-empty.ts';
import type { Check } from '../../api/validation/check.ts';
import { configKey, dnsSubdomain } from '../../api/validation/formats.ts';
import { validateMetadata, validateMetadataUpdate } from '../../api/validation/metadata.ts';
import { deepEqual, own } from '../../base/json.ts';
import { defineResource } from '../../registry/resource.ts';
import { ageColumn, nameColumn } from '../columns.ts';

export const MAX_DATA_BYTES = 1024 * 1024;
export const FROZEN = 'field is immutable when `immutable` is set';

function validate({ metadata, data = {}, binaryData = {} }: ConfigMap, at: Check): void {
  validateMetadata(metadata, at, dnsSubdomain, true);
  let bytes = 0;
  for (const [key, value] of Object.entries(data)) {
    const entry = at.field('data').item(key);
    entry.format(key, configKey);
    if (own(binaryData, key) !== undefined) entry.invalid(key, 'duplicate of key present in binaryData');
    bytes += byteLength(value);
  }
  for (const [key, value] of Object.entries(binaryData)) {
    at.field('binaryData').item(key).format(key, configKey);
    bytes += Buffer.byteLength(value ?? '', 'base64');
  }
  if (bytes > MAX_DATA_BYTES) at.item('').tooLong(MAX_DATA_BYTES);
}

export const configMaps = defineResource<ConfigMap>({
  group: '',
  version: 'v1',
  kind: 'ConfigMap',
  plural: 'configmaps',
  shortNames: ['cm'],
  namespaced: true,
  lacksDefaults: (draft) => sentEmpty(draft, NULL_BYTES) !== undefined,
  validate,
  validateUpdate(configMap, old, at) {
    validateMetadataUpdate(configMap.metadata, old.metadata, at);
    // Upstream gives every ConfigMap an empty `data`, so only an empty `binaryData` is a change.
    for (const field of ['immutable', 'data', 'binaryData'] as const) {
      if (
        old.immutable &&
        (!deepEqual(configMap[field], old[field]) ||
          (field === 'binaryData' && (sentEmpty(configMap, field) ?? sentEmpty(configMap, NULL_BYTES))))
      )
        at.field(field).forbidden(FROZEN);
    }
    validate(configMap, at);
  },
  columns: [
    nameColumn,
    { name: 'Data', cell: ({ data, binaryData }) => Object.keys({ ...data, ...binaryData }).length },
    ageColumn,
  ],
});
