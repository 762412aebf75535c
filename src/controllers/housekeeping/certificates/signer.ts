import { formatTime } from '../../../api/time.ts';
import { type Controller, on } from '../../../client/controller.ts';
import { signRequest } from '../../../pki/certificates.ts';
import { findCondition, isConditionTrue } from '../../../rules/conditions.ts';
import { checkSigningRequest, SIGNERS } from './signers.ts';

const MAX_SECONDS = 365 * 86_400;
const BACKDATE_MS = 300_000;
/** A shorter certificate does not lose the time that it is backdated by. */
const SHORT_MS = 8 * 3_600_000;

export const signingRequestSigner: Controller = {
  name: 'certificatesigningrequest-signing-controller',
  setUp({ collection, clock, authority }) {
    const requests = collection('certificates.k8s.io/v1', 'CertificateSigningRequest');
    return {
      triggers: [on(requests)],
      async reconcile(name) {
        const csr = requests.cache.get(name);
        if (!authority || !csr || !SIGNERS.has(csr.spec.signerName)) return;
        const { certificate, conditions = [] } = csr.status;
        if (certificate || !isConditionTrue(conditions, 'Approved') || findCondition(conditions, 'Failed')) return;
        const { request, problem: message } = await checkSigningRequest(csr);
        if (message) {
          const time = formatTime(clock.now());
          const failure = { type: 'Failed', status: 'True', reason: 'SignerValidationFailure', message };
          const status = {
            conditions: [...conditions, { ...failure, lastUpdateTime: time, lastTransitionTime: time }],
          };
          return void (await requests.update({ ...csr, status }, 'status'));
        }
        const lifetime = Math.min(csr.spec.expirationSeconds ?? Infinity, MAX_SECONDS) * 1000;
        // TLS goes by real time, whatever the cluster's clock says.
        const from = Date.now() - BACKDATE_MS;
        const until = from + lifetime + (lifetime < SHORT_MS ? BACKDATE_MS : 0);
        const pem = signRequest(authority, request, csr.spec.usages ?? [], { from, until });
        await requests.update({ ...csr, status: { conditions, certificate: btoa(pem) } }, 'status');
      },
    };
  },
};
