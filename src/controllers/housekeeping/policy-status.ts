import { type Controller, on } from '../../client/controller.ts';

/** Marks a policy as seen. Upstream also warns here of fields that the matched kinds do not have. */
export const policyStatusController: Controller = {
  name: 'validatingadmissionpolicy-status-controller',
  setUp({ collection }) {
    const policies = collection('admissionregistration.k8s.io/v1', 'ValidatingAdmissionPolicy');
    return {
      triggers: [on(policies)],
      async reconcile(name) {
        const policy = policies.cache.get(name);
        if (!policy || policy.status.observedGeneration === policy.metadata.generation) return;
        await policies.api.apply(
          { metadata: { name }, status: { observedGeneration: policy.metadata.generation, typeChecking: {} } },
          { subresource: 'status', fieldManager: 'validatingadmissionpolicy-status', force: true },
        );
      },
    };
  },
};
