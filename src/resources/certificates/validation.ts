import { X509Certificate } from 'node:crypto';
import type {
  CertificateSigningRequestCondition as Condition,
  CertificateSigningRequest as Csr,
} from '../../api/generated/certificates-v1.ts';
import { byteLength, quote } from '../../api/go-format.ts';
import type { Check } from '../../api/validation/check.ts';
import { dnsLabel, dnsSubdomain } from '../../api/validation/formats.ts';
import { validateMetadata, validateMetadataUpdate } from '../../api/validation/metadata.ts';
import { messageOf } from '../../base/log.ts';
import { readPem } from '../../pki/pem.ts';
import { parseSigningRequest } from '../../pki/signing-request.ts';

const USAGES = [
  'any',
  'cert sign',
  'client auth',
  'code signing',
  'content commitment',
  'crl sign',
  'data encipherment',
  'decipher only',
  'digital signature',
  'email protection',
  'encipher only',
  'ipsec end system',
  'ipsec tunnel',
  'ipsec user',
  'key agreement',
  'key encipherment',
  'microsoft sgc',
  'netscape sgc',
  'ocsp signing',
  's/mime',
  'server auth',
  'signing',
  'timestamping',
];
export const DECISIONS = ['Approved', 'Denied'];
const FINAL = [...DECISIONS, 'Failed'];
const MAX_SIGNER_BYTES = 571;

const decode = (base64: string | null | undefined): string => Buffer.from(base64 ?? '', 'base64').toString();

export const conditionsOfType = ({ status }: Csr, type: string): Condition[] =>
  status.conditions?.filter((each) => each.type === type) ?? [];

export function validateSignerName(name: string, at: Check): void {
  if (!at.present(name)) return;
  const [domain = '', path, extra] = name.split('/');
  if (path === undefined || extra !== undefined) {
    at.invalid(name, "must be a fully qualified domain and path of the form 'example.com/signer-name'");
    return;
  }
  if (byteLength(domain) > 253) at.tooLong(253);
  for (const [part, format] of [
    [domain, dnsLabel],
    [path, dnsSubdomain],
  ] as const) {
    const label = part.split('.').find((each) => format(each).length);
    if (label !== undefined)
      for (const problem of format(label)) at.invalid(part, `validating label ${quote(label)}: ${problem}`);
    if (format === dnsLabel && !domain.includes('.'))
      at.invalid(domain, 'should be a domain with at least two segments separated by dots');
  }
  if (byteLength(name) > MAX_SIGNER_BYTES) at.tooLong(MAX_SIGNER_BYTES);
}

async function validateSpec({ spec }: Csr, at: Check): Promise<void> {
  const { request, usages, signerName, expirationSeconds } = spec;
  try {
    (await parseSigningRequest(request)).checkSignature();
  } catch (error) {
    at.field('request').invalid(request, messageOf(error));
  }
  if (!usages) at.field('usages').required();
  at.field('usages').each(usages, (usage, item) => item.oneOf(usage, USAGES));
  const seen = new Set<string>();
  at.field('usages').each(usages, (usage, item) => item.unique(usage, seen));
  if (signerName === 'kubernetes.io/legacy-unknown')
    at.field('signerName').invalid(signerName, 'the legacy signerName is not allowed via this API version');
  else validateSignerName(signerName, at.field('signerName'));
  if (expirationSeconds !== undefined && expirationSeconds < 600)
    at.field('expirationSeconds').invalid(
      expirationSeconds,
      'may not specify a duration less than 600 seconds (10 minutes)',
    );
}

function validateConditions(conditions: Condition[] | undefined, list: Check): void {
  const seen = new Set<string>();
  list.each(conditions, ({ type, status }, at) => {
    at.field('type').present(type);
    if (at.field('status').present(status))
      at.field('status').oneOf(status, FINAL.includes(type) ? ['True'] : ['False', 'True', 'Unknown']);
    if (DECISIONS.includes(type) && DECISIONS.every((decision) => decision === type || seen.has(decision)))
      list.invalid(type, 'Approved and Denied conditions are mutually exclusive');
    at.field('type').unique(type, seen);
  });
}

function certificateProblem(pem: string): string | undefined {
  const blocks = readPem(pem);
  for (const { label, hasHeaders, der } of blocks) {
    if (label !== 'CERTIFICATE') return `only CERTIFICATE PEM blocks are allowed, found ${quote(label)}`;
    if (hasHeaders) return 'no PEM block headers are permitted';
    if (!der.length) return 'found CERTIFICATE PEM block containing 0 certificates';
    try {
      new X509Certificate(der);
    } catch {
      return 'x509: malformed certificate';
    }
  }
  return blocks.length ? undefined : 'must contain at least one CERTIFICATE PEM block';
}

export async function validateRequest(csr: Csr, at: Check): Promise<void> {
  validateMetadata(csr.metadata, at, () => [], false);
  await validateSpec(csr, at.field('spec'));
}

/** The spec cannot change. Only `approval` may decide, and only `status` may issue. */
export function validateRequestUpdate(csr: Csr, old: Csr, at: Check, subresource?: 'status' | 'approval'): void {
  const { conditions, certificate } = csr.status;
  const list = at.field('status.conditions');
  validateMetadata(csr.metadata, at, () => [], false);
  validateConditions(conditions, list);
  const reissued = certificate !== old.status.certificate;
  const problem = reissued && certificate && certificateProblem(decode(certificate));
  if (problem) at.field('status.certificate').invalid('<certificate data>', problem);
  validateMetadataUpdate(csr.metadata, old.metadata, at);
  for (const type of FINAL) {
    if (conditionsOfType(csr, type).length < conditionsOfType(old, type).length)
      list.forbidden(`updates may not remove a condition of type ${quote(type)}`);
  }
  for (const type of subresource === 'approval' ? [] : DECISIONS) {
    if (conditionsOfType(csr, type).length > conditionsOfType(old, type).length)
      list.forbidden(`updates may not add a condition of type ${quote(type)}`);
  }
  if (reissued && subresource !== 'status')
    at.field('status.certificate').forbidden('updates may not set certificate content');
  else if (reissued && old.status.certificate)
    at.field('status.certificate').forbidden('updates may not modify existing certificate content');
}
