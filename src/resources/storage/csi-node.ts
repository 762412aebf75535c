import type { CSINode, CSINodeDriver } from '../../api/generated/storage-v1.ts';
import { byteLength } from '../../api/go-format.ts';
import { goValue } from '../../api/go-value.ts';
import type { Check } from '../../api/validation/check.ts';
import { dnsSubdomain, qualifiedName } from '../../api/validation/formats.ts';
import { validateMetadata } from '../../api/validation/metadata.ts';
import { defineResource } from '../../registry/resource.ts';
import { ageColumn, nameColumn } from '../columns.ts';
import { sameMeaning } from '../generation.ts';
import { validateCsiDriverName } from '../volumes/shared-sources.ts';
import { STORAGE_KIND } from './group.ts';

const DRIVER = 'storage.v1.CSINodeDriver';
const MAX_ID_BYTES = 256;

function validateDriver(
  { name, nodeID, allocatable, topologyKeys }: CSINodeDriver,
  at: Check,
  names: Set<string>,
): void {
  validateCsiDriverName(name, at.field('name'));
  at.field('nodeID').present(nodeID);
  if (byteLength(nodeID) > MAX_ID_BYTES)
    at.field('nodeID').invalid(nodeID, `must be ${MAX_ID_BYTES} characters or less`);
  at.field('allocatable.count').nonNegative(allocatable?.count);
  at.field('name').unique(name, names);
  const keys = new Set<string>();
  for (const key of topologyKeys ?? []) {
    if (!key) at.required();
    at.unique(key, keys);
    at.format(key, qualifiedName);
  }
}

export const csiNodes = defineResource<CSINode>({
  ...STORAGE_KIND,
  kind: 'CSINode',
  plural: 'csinodes',
  requiresResourceVersion: true,
  validate({ metadata, spec }, at) {
    validateMetadata(metadata, at, dnsSubdomain, false);
    const names = new Set<string>();
    at.field('spec.drivers').each(spec.drivers, (driver, item) => validateDriver(driver, item, names));
  },
  validateUpdate(node, old, at, context) {
    // Upstream reports each problem twice.
    this.validate(node, at, context);
    this.validate(node, at, context);
    const { gates, has } = at.release;
    const drivers = at.field(has.csiNodeDriverPath ? 'spec.drivers' : 'CSINodeDriver');
    const fixedPart = (driver: CSINodeDriver): CSINodeDriver =>
      gates.MutableCSINodeAllocatableCount ? { ...driver, allocatable: undefined } : driver;
    for (const earlier of old.spec.drivers ?? []) {
      for (const driver of node.spec.drivers ?? []) {
        if (driver.name === earlier.name && !sameMeaning(DRIVER, fixedPart(driver), fixedPart(earlier)))
          drivers.invalid(goValue(DRIVER, fixedPart(driver)), 'field is immutable');
      }
    }
  },
  columns: [nameColumn, { name: 'Drivers', type: 'integer', cell: ({ spec }) => spec.drivers?.length ?? 0 }, ageColumn],
});
