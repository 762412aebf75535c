import { type Controller, on } from '../../../client/controller.ts';
import { KUBE_CONTROLLER_MANAGER } from '../../../client/identity.ts';

/** Checks each generation of a policy against the types of the kinds that it matches. */
export const policyStatusController: Controller = {
  name: 'validatingadmissionpolicy-status-controller',
  setUp({ collection, clientFor, release }) {
    // Upstream reads the schemas from OpenAPI, which anyone may. Its role does not reach the CRDs.
    const client = clientFor(KUBE_CONTROLLER_MANAGER);
    const policies = collection('admissionregistration.k8s.io/v1', 'ValidatingAdmissionPolicy');
    return {
      triggers: [on(policies)],
      async reconcile(name) {
        const policy = policies.cache.get(name);
        if (!policy || policy.status.observedGeneration === policy.metadata.generation) return;
        const warnings = await (await import('./type-check.ts')).expressionWarnings(client, release.schema, policy);
        const typeChecking = warnings.length ? { expressionWarnings: warnings } : {};
        await policies.api.apply(
          { metadata: { name }, status: { observedGeneration: policy.metadata.generation, typeChecking } },
          { subresource: 'status', fieldManager: 'validatingadmissionpolicy-status', force: true },
        );
      },
    };
  },
};
