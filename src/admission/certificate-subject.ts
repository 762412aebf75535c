import type { CertificateSigningRequest } from '../api/generated/certificates-v1.ts';
import { parseSigningRequest } from '../pki/signing-request.ts';
import { type AdmissionStep, refuse } from '../registry/admission.ts';
import { isWriteTo } from './targets.ts';

const CLIENT_SIGNER = 'kubernetes.io/kube-apiserver-client';

/** Nobody may ask for a client certificate that authorization could not restrain. */
export const certificateSubjectRestriction: AdmissionStep = {
  name: 'CertificateSubjectRestriction',
  handles: (target) =>
    target.operation === 'CREATE' && isWriteTo(target, 'certificatesigningrequests', 'certificates.k8s.io'),
  async validate(request) {
    const { spec } = request.object as CertificateSigningRequest;
    if (spec.signerName !== CLIENT_SIGNER) return;
    const { organizations } = await parseSigningRequest(spec.request);
    if (organizations.includes('system:masters'))
      throw refuse(request, `use of ${CLIENT_SIGNER} signer with system:masters group is not allowed`);
  },
};
