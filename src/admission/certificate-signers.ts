// Approving and signing a request each take a permission on its signer, besides the one on the request.
import type { CertificateSigningRequest } from '../api/generated/certificates-v1.ts';
import { quote } from '../api/go-format.ts';
import { deepEqual } from '../base/json.ts';
import { type AdmissionStep, refuse } from '../registry/admission.ts';
import { permitted } from './permitted.ts';

const GROUP = 'certificates.k8s.io';

type Status = CertificateSigningRequest['status'];

function signerCheck(
  name: string,
  part: string,
  verb: string,
  exempt: (status: Status, old: Status) => boolean,
): AdmissionStep {
  return {
    name,
    handles: ({ operation, resource, subresource }) =>
      subresource === part &&
      operation === 'UPDATE' &&
      resource.group === GROUP &&
      resource.plural === 'certificatesigningrequests',
    validate(request) {
      const { spec, status } = request.oldObject as CertificateSigningRequest;
      if (exempt((request.object as CertificateSigningRequest).status, status)) return;
      const signers = [spec.signerName, `${spec.signerName.split('/')[0]}/*`];
      if (
        !signers.some((signer) => permitted(request, { verb, group: GROUP, plural: 'signers', name: signer }).allowed)
      )
        throw refuse(request, `user not permitted to ${verb} requests with signerName ${quote(spec.signerName)}`);
    },
  };
}

export const certificateApproval = signerCheck('CertificateApproval', 'approval', 'approve', () => false);
export const certificateSigning = signerCheck('CertificateSigning', 'status', 'sign', deepEqual);
