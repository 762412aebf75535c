// Why a call to a webhook failed.
import {
  CERTIFICATE_WORDING,
  type CertificateProblem,
  CHECK_CLOCKS,
  certificateProblemIn,
} from './signatures/certificates.ts';
import { firstMatch } from './signatures/signature.ts';

export interface Reason {
  why: string;
  advice: string;
}

export const WAIT_FOR_PODS = "Wait for the webhook's pods to be ready before creating what it handles.";

const certificate = (problem: CertificateProblem, advice: string): Reason => ({
  why: `its certificate ${CERTIFICATE_WORDING[problem]}`,
  advice,
});

const CERTIFICATES: Record<CertificateProblem, Reason> = {
  untrusted: certificate(
    'untrusted',
    "Set caBundle in the webhook's configuration to the CA that signed its certificate. If something injects it, check that.",
  ),
  expired: certificate('expired', "Renew the webhook's certificate, and restart its pods if they do not reload it."),
  'not-yet-valid': certificate('not-yet-valid', CHECK_CLOCKS),
  'wrong-name': certificate(
    'wrong-name',
    "Issue the webhook's certificate for SERVICE.NAMESPACE.svc, as a subject alternative name.",
  ),
};

const OTHERS: [RegExp, Reason][] = [
  [
    /service \S+ not found/,
    {
      why: 'its Service does not exist',
      advice: 'Install the webhook again, or delete the configuration that it left behind.',
    },
  ],
  [
    /no endpoints available/,
    { why: 'its Service has no ready pod', advice: `${WAIT_FOR_PODS} If they never are, find out why.` },
  ],
  [
    /no such host/,
    {
      why: 'its name did not resolve',
      advice: "Check the URL in the webhook's configuration. The API server does not use the cluster's DNS.",
    },
  ],
  [
    /deadline exceeded|i\/o timeout|Client\.Timeout|no route to host/,
    {
      why: 'it did not answer in time',
      advice:
        'Check that its pods are ready, and that no firewall or NetworkPolicy is between the API server and their port.',
    },
  ],
];

export function webhookReasonIn(record: string): Reason | undefined {
  const problem = certificateProblemIn(record);
  return problem ? CERTIFICATES[problem] : firstMatch(OTHERS, record)?.[0];
}
