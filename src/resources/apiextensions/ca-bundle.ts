import { X509Certificate } from 'node:crypto';
import type { CustomResourceDefinition } from '../../api/generated/apiextensions-v1.ts';
import { readPem } from '../../pki/pem.ts';

function isCertificate(der: Buffer): boolean {
  try {
    return Boolean(new X509Certificate(der));
  } catch {
    return false;
  }
}

const bundleOf = ({ spec: { conversion } }: CustomResourceDefinition): string =>
  Buffer.from(
    (conversion?.strategy === 'Webhook' && conversion.webhook?.clientConfig?.caBundle) || '',
    'base64',
  ).toString();

/** The usual placeholder is a line break. Upstream does not establish such a CRD, but serves its paths. */
export const hasBlankCaBundle = (definition: CustomResourceDefinition): boolean => /^\s+$/.test(bundleOf(definition));

/** Why the authority of a CRD's conversion webhook cannot be read. To have none is no problem. */
export function caBundleProblem(definition: CustomResourceDefinition): string | undefined {
  const bundle = bundleOf(definition);
  if (!bundle) return undefined;
  const blocks = readPem(bundle);
  const certificates = blocks.filter(({ label, hasHeaders }) => label === 'CERTIFICATE' && !hasHeaders);
  if (certificates.some(({ der }) => isCertificate(der))) return undefined;
  if (certificates.length) return 'failed to parse certificate: x509: malformed certificate';
  return blocks.length ? 'no valid certificate authority data seen' : 'unable to parse bytes as PEM block';
}
