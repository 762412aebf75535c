import type {
  ValidatingAdmissionPolicy,
  ValidatingAdmissionPolicyBinding,
} from '../../api/generated/admissionregistration-v1.ts';
import type { AdmissionRequest, AdmissionStep } from '../../registry/admission.ts';
import { StoreCache } from '../../storage/store-cache.ts';

/** No policy may lock people out of policies, or out of the reviews that the cluster's own parts depend on. */
const EXEMPT_GROUPS = ['authentication.k8s.io', 'authorization.k8s.io'];
const POLICIES = 'validatingadmissionpolicies';
const BINDINGS = 'validatingadmissionpolicybindings';

export function validatingAdmissionPolicy(): AdmissionStep {
  const policies = new StoreCache<ValidatingAdmissionPolicy>(POLICIES);
  const bindings = new StoreCache<ValidatingAdmissionPolicyBinding>(BINDINGS);
  return {
    name: 'ValidatingAdmissionPolicy',
    handles: ({ resource: { group, collection } }) =>
      !bindings.isKnownEmpty && !EXEMPT_GROUPS.includes(group) && collection !== POLICIES && collection !== BINDINGS,
    async validate(request: AdmissionRequest) {
      const { store } = request.registry;
      const bound = (await bindings.start(store)).list();
      if (!bound.length) return;
      const { enforce } = await import('./enforce.ts');
      await enforce((await policies.start(store)).list(), bound, request);
    },
  };
}
