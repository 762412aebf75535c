// Approving or signing a request, or attesting a trust bundle, takes a further permission on its signer.
import type { CertificateSigningRequest } from '../api/generated/certificates-v1.ts';
import type { ClusterTrustBundle } from '../api/generated/certificates-v1beta1.ts';
import { quote } from '../api/go-format.ts';
import { deepEqual } from '../base/json.ts';
import { type AdmissionRequest, type AdmissionStep, refuse } from '../registry/admission.ts';
import { permitted } from './permitted.ts';

const GROUP = 'certificates.k8s.io';

type Status = CertificateSigningRequest['status'];

const mayActFor = (request: AdmissionRequest, verb: string, signerName: string): boolean =>
  [signerName, `${signerName.split('/')[0]}/*`].some(
    (name) => permitted(request, { verb, group: GROUP, plural: 'signers', name }).allowed,
  );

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
      if (!mayActFor(request, verb, spec.signerName))
        throw refuse(request, `user not permitted to ${verb} requests with signerName ${quote(spec.signerName)}`);
    },
  };
}

export const certificateApproval = signerCheck('CertificateApproval', 'approval', 'approve', () => false);
export const certificateSigning = signerCheck('CertificateSigning', 'status', 'sign', deepEqual);

/** The garbage collector changes owners and finalizers, and attests nothing. */
const attested = ({ metadata, spec }: ClusterTrustBundle): unknown => [
  spec,
  { ...metadata, ownerReferences: undefined, finalizers: undefined, managedFields: undefined },
];

export const trustBundleAttestation: AdmissionStep<ClusterTrustBundle> = {
  name: 'ClusterTrustBundleAttest',
  handles: ({ operation, resource }) => resource.collection === 'clustertrustbundles' && operation !== 'DELETE',
  validate(request) {
    const { object, oldObject } = request;
    const signerName = object?.spec.signerName;
    if (!signerName || (oldObject && deepEqual(attested(object), attested(oldObject)))) return;
    if (!mayActFor(request, 'attest', signerName))
      throw refuse(request, `user not permitted to attest for signerName ${quote(signerName)}`);
  },
};
