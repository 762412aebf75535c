import type { CertificateSigningRequest } from '../../../api/generated/certificates-v1.ts';
import { type Controller, on } from '../../../client/controller.ts';

const HOUR = 3_600_000;

/** An hour after it was settled, or a day after it was left waiting. */
function expiryOf({ metadata, status: { conditions = [], certificate } }: CertificateSigningRequest): number {
  const ends = conditions.map(({ type, lastUpdateTime }) => {
    const isSettled = type === 'Denied' || type === 'Failed' || certificate;
    return ['Approved', 'Denied', 'Failed'].includes(type) && lastUpdateTime
      ? Date.parse(lastUpdateTime) + (isSettled ? HOUR : 24 * HOUR)
      : Infinity;
  });
  return conditions.length > 0 ? Math.min(...ends) : Date.parse(metadata.creationTimestamp ?? '') + 24 * HOUR;
}

export const signingRequestCleaner: Controller = {
  name: 'certificatesigningrequest-cleaner-controller',
  setUp({ collection, clock }) {
    const requests = collection('certificates.k8s.io/v1', 'CertificateSigningRequest');
    return {
      triggers: [on(requests)],
      async reconcile(name) {
        const csr = requests.cache.get(name);
        const left = csr ? expiryOf(csr) - clock.now() : Infinity;
        if (csr && left <= 0) await requests.delete(csr);
        return left > 0 && left < Infinity ? { requeueAfter: left } : {};
      },
    };
  },
};
