import { X509Certificate } from 'node:crypto';
import type { ClusterTrustBundle } from '../../api/generated/certificates-v1beta1.ts';
import { byteLength } from '../../api/go-format.ts';
import type { Check, Format } from '../../api/validation/check.ts';
import { dnsSubdomain } from '../../api/validation/formats.ts';
import { validateMetadata, validateMetadataUpdate } from '../../api/validation/metadata.ts';
import { type PemBlock, readPem } from '../../pki/pem.ts';
import { defineResource } from '../../registry/resource.ts';
import { nameColumn } from '../columns.ts';
import { validateSignerName } from './validation.ts';

const MAX_BYTES = 2 ** 20;

/** A signer's bundles are named after it, with colons for its slash. */
const namedFor =
  (signerName: string | undefined): Format =>
  (name) => {
    if (!signerName)
      return name.includes(':')
        ? ['ClusterTrustBundle without signer name must not have ":" in its name']
        : dnsSubdomain(name);
    const prefix = `${signerName.replaceAll('/', ':')}:`;
    return name.startsWith(prefix)
      ? dnsSubdomain(name.slice(prefix.length))
      : [`ClusterTrustBundle for signerName ${signerName} must be named with prefix ${prefix}`];
  };

function anchorProblem({ label, hasHeaders, der }: PemBlock): string | undefined {
  if (label !== 'CERTIFICATE') return `has bad block type: ${label}`;
  if (hasHeaders) return 'has PEM block headers';
  try {
    return new X509Certificate(der).ca ? undefined : 'does not have the CA bit set';
  } catch {
    return 'does not parse as X.509';
  }
}

function validateAnchors(pem: string, at: Check): void {
  if (byteLength(pem) > MAX_BYTES) return void at.tooLong(MAX_BYTES);
  const refuse = (problem: string): unknown => at.invalid('<value omitted>', problem);
  const blocks = readPem(pem);
  const places = new Map<string, number[]>();
  for (const [index, block] of blocks.entries()) {
    const problem = anchorProblem(block);
    const key = block.der.toString('base64');
    if (problem) refuse(`entry ${index} ${problem}`);
    else places.set(key, [...(places.get(key) ?? []), index]);
  }
  if (!blocks.length) refuse('at least one trust anchor must be provided');
  for (const indices of places.values())
    if (indices.length > 1) refuse(`duplicate trust anchor (indices [${indices.join(' ')}])`);
}

function validateBundle({ metadata, spec }: ClusterTrustBundle, at: Check, old?: ClusterTrustBundle): void {
  validateMetadata(metadata, at, namedFor(spec.signerName), false);
  if (spec.signerName) validateSignerName(spec.signerName, at.field('spec.signerName'));
  if (spec.trustBundle !== old?.spec.trustBundle) validateAnchors(spec.trustBundle, at.field('spec.trustBundle'));
}

export const trustBundles = defineResource<ClusterTrustBundle>({
  group: 'certificates.k8s.io',
  version: 'v1beta1',
  kind: 'ClusterTrustBundle',
  plural: 'clustertrustbundles',
  namespaced: false,
  requiresResourceVersion: true,
  validate: (bundle, at) => validateBundle(bundle, at),
  validateUpdate(bundle, old, at) {
    validateBundle(bundle, at, old);
    validateMetadataUpdate(bundle.metadata, old.metadata, at);
    at.field('spec.signerName').immutable(bundle.spec.signerName ?? '', old.spec.signerName ?? '');
  },
  columns: [nameColumn, { name: 'SignerName', cell: ({ spec }) => spec.signerName || '<none>' }],
  selectableFields: { 'spec.signerName': ({ spec }) => spec.signerName ?? '' },
  unknownFieldMessage: (field) => `field label not supported: ${field}`,
});
