import type { LeaseCandidate } from '../../api/generated/coordination-v1beta1.ts';
import type { Check } from '../../api/validation/check.ts';
import { configKey } from '../../api/validation/formats.ts';
import { validateCommonMetadata, validateCommonMetadataUpdate } from '../../api/validation/metadata.ts';
import { compareVersions, readVersion, type Version } from '../../cel/library/semver.ts';
import { defineResource } from '../../registry/resource.ts';
import { ageColumn, nameColumn } from '../columns.ts';
import { validateStrategy } from './lease.ts';

const OLDEST = 'OldestEmulationVersion';
const ZERO = readVersion('0.0.0') as Version;

/** One that is absent or malformed counts as 0.0.0. */
function versionAt(text: string | undefined, at: Check): Version {
  const version = text ? readVersion(text) : ZERO;
  if (typeof version !== 'string') return version;
  at.invalid(text, 'must be a valid semantic version');
  return ZERO;
}

function validateSpec({ spec }: LeaseCandidate, at: Check): void {
  const { leaseName, binaryVersion, emulationVersion, strategy = '' } = spec;
  at.field('leaseName').present(leaseName);
  const emulated = versionAt(emulationVersion, at.field('emulationVersion'));
  const hasBinary = at.field('binaryVersion').present(binaryVersion);
  const binary = versionAt(binaryVersion, at.field('binaryVersion'));
  if (hasBinary && emulationVersion && compareVersions(binary, emulated) < 0)
    at.field('binaryVersion').invalid(binaryVersion, 'must be greater than or equal to `emulationVersion`');
  if (!at.field('strategy').present(strategy)) return;
  if (strategy === OLDEST && !compareVersions(emulated, ZERO))
    at.field('emulationVersion').required(`must be specified when \`strategy\` is '${OLDEST}'`);
  validateStrategy(strategy, at.field('strategy.strategy'));
}

export const leaseCandidates = defineResource<LeaseCandidate>({
  group: 'coordination.k8s.io',
  version: 'v1beta1',
  kind: 'LeaseCandidate',
  plural: 'leasecandidates',
  namespaced: true,
  createOnUpdate: true,
  requiresResourceVersion: true,
  validate(candidate, at) {
    validateCommonMetadata(candidate.metadata, at, configKey, true);
    validateSpec(candidate, at.field('spec'));
  },
  validateUpdate(candidate, old, at) {
    validateCommonMetadataUpdate(candidate.metadata, old.metadata, at);
    validateSpec(candidate, at.field('spec'));
    at.field('spec.leaseName').immutable(candidate.spec.leaseName, old.spec.leaseName);
  },
  columns: [
    nameColumn,
    { name: 'LeaseName', cell: ({ spec }) => spec.leaseName },
    { name: 'BinaryVersion', cell: ({ spec }) => spec.binaryVersion },
    { name: 'EmulationVersion', cell: ({ spec }) => spec.emulationVersion },
    ageColumn,
  ],
});
