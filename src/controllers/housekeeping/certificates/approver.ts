import { formatTime } from '../../../api/time.ts';
import { type Controller, on } from '../../../client/controller.ts';
import { checkSigningRequest, KUBELET_CLIENT } from './signers.ts';

/** Approves a kubelet's request for a client certificate, if whoever made it has the right to one. */
export const signingRequestApprover: Controller = {
  name: 'certificatesigningrequest-approving-controller',
  setUp({ collection, client, clock }) {
    const requests = collection('certificates.k8s.io/v1', 'CertificateSigningRequest');
    const reviews = client.resource('authorization.k8s.io/v1', 'SubjectAccessReview');
    return {
      triggers: [on(requests)],
      async reconcile(name) {
        const csr = requests.cache.get(name);
        if (csr?.spec.signerName !== KUBELET_CLIENT || csr.status.conditions || csr.status.certificate) return;
        const { request, problem } = await checkSigningRequest(csr);
        if (problem) return;
        const { username: user, uid, groups, extra } = csr.spec;
        for (const self of user === request.commonName ? ['self', ''] : ['']) {
          const resource = { group: 'certificates.k8s.io', version: '*', resource: 'certificatesigningrequests' };
          const resourceAttributes = { ...resource, verb: 'create', subresource: `${self}nodeclient` };
          if (!(await reviews.create({ spec: { user, uid, groups, extra, resourceAttributes } })).status.allowed)
            continue;
          const message = `Auto approving ${self && 'self '}kubelet client certificate after SubjectAccessReview.`;
          const time = formatTime(clock.now());
          const approval = { type: 'Approved', status: 'True', reason: 'AutoApproved', message };
          const conditions = [{ ...approval, lastUpdateTime: time, lastTransitionTime: time }];
          return void (await requests.update({ ...csr, status: { conditions } }, 'approval'));
        }
        // The right may yet be granted.
        return { requeueAfter: Math.max(1000, clock.now() - Date.parse(csr.metadata.creationTimestamp ?? '')) };
      },
    };
  },
};
