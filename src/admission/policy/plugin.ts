import type {
  ValidatingAdmissionPolicy,
  ValidatingAdmissionPolicyBinding,
} from '../../api/generated/admissionregistration-v1.ts';
import type { AdmissionRequest, AdmissionStep } from '../../registry/admission.ts';
import type { Resource } from '../../registry/resource.ts';
import { StoreCache } from '../../storage/store-cache.ts';

const EXEMPT_GROUPS = ['authentication.k8s.io', 'authorization.k8s.io'];

/** No policy may lock people out of policies, or out of the reviews that the cluster's own parts depend on. */
export const isExempt = ({ group, collection }: Resource): boolean =>
  EXEMPT_GROUPS.includes(group) || /^(?:mutat|validat)ingadmissionpolic/.test(collection);

export function validatingAdmissionPolicy(): AdmissionStep {
  const policies = new StoreCache<ValidatingAdmissionPolicy>('validatingadmissionpolicies');
  const bindings = new StoreCache<ValidatingAdmissionPolicyBinding>('validatingadmissionpolicybindings');
  return {
    name: 'ValidatingAdmissionPolicy',
    handles: ({ resource }) => !bindings.isKnownEmpty && !isExempt(resource),
    async validate(request: AdmissionRequest) {
      const { store } = request.registry;
      const bound = (await bindings.start(store)).list();
      if (!bound.length) return;
      const { enforce } = await import('./enforce.ts');
      await enforce((await policies.start(store)).list(), bound, request);
    },
  };
}
