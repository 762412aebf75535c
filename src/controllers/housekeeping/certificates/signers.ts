// What each of Kubernetes' own signers requires of a request.
import type { CertificateSigningRequest } from '../../../api/generated/certificates-v1.ts';
import { parseSigningRequest, type SigningRequest } from '../../../pki/signing-request.ts';

export const KUBELET_CLIENT = 'kubernetes.io/kube-apiserver-client-kubelet';

/** Returns why the request cannot be signed. */
type Rule = (request: SigningRequest, usages: readonly string[]) => string | undefined;

const SIGNING = ['digital signature', 'key encipherment'];

const forNode =
  (purpose: string, allowed: string[]): Rule =>
  ({ organizations, nameKinds, commonName }, usages) => {
    if (organizations.join() !== 'system:nodes') return 'subject organization is not system:nodes';
    if (allowed.length > 0 && !allowed.some((kind) => nameKinds.includes(kind)))
      return 'DNS or IP subjectAltName is required';
    const refused = ['DNS', 'email', 'IP', 'URI'].find((kind) => nameKinds.includes(kind) && !allowed.includes(kind));
    if (refused) return `${refused} subjectAltNames are not allowed`;
    if (!commonName.startsWith('system:node:')) return 'subject common name does not begin with system:node:';
    const wanted = [...SIGNING, purpose].sort();
    const fits =
      usages.every((usage) => wanted.includes(usage)) &&
      usages.includes(purpose) &&
      usages.includes('digital signature');
    return fits ? undefined : `usages did not match [${wanted.join(' ')}]`;
  };

const forClient: Rule = (_, usages) => {
  const stray = usages.find((usage) => usage !== 'client auth' && !SIGNING.includes(usage));
  if (stray) return `invalid usage for client certificate: ${stray}`;
  return usages.includes('client auth') ? undefined : 'missing required usage for client certificate: client auth';
};

export const SIGNERS = new Map<string, Rule>([
  ['kubernetes.io/kube-apiserver-client', forClient],
  [KUBELET_CLIENT, forNode('client auth', [])],
  ['kubernetes.io/kubelet-serving', forNode('server auth', ['DNS', 'IP'])],
  ['kubernetes.io/legacy-unknown', () => undefined],
]);

export async function checkSigningRequest({
  spec,
}: CertificateSigningRequest): Promise<{ request: SigningRequest; problem?: string }> {
  const request = await parseSigningRequest(spec.request);
  return { request, problem: SIGNERS.get(spec.signerName)?.(request, spec.usages ?? []) };
}
