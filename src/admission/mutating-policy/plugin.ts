import type {
  MutatingAdmissionPolicy,
  MutatingAdmissionPolicyBinding,
} from '../../api/generated/admissionregistration-v1beta1.ts';
import type { AdmissionStep } from '../../registry/admission.ts';
import { StoreCache } from '../../storage/store-cache.ts';
import { isExempt } from '../policy/plugin.ts';

export function mutatingAdmissionPolicy(): AdmissionStep {
  const policies = new StoreCache<MutatingAdmissionPolicy>('mutatingadmissionpolicies');
  const bindings = new StoreCache<MutatingAdmissionPolicyBinding>('mutatingadmissionpolicybindings');
  return {
    name: 'MutatingAdmissionPolicy',
    handles: ({ operation, resource }) => !bindings.isKnownEmpty && operation !== 'DELETE' && !isExempt(resource),
    async mutate(request) {
      const { store } = request.registry;
      const bound = (await bindings.start(store)).list();
      if (!bound.length) return;
      const { mutateByPolicies } = await import('./mutate.ts');
      await mutateByPolicies((await policies.start(store)).list(), bound, request);
    },
  };
}
