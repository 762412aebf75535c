import type { FlowSchema, PriorityLevelConfiguration } from '../../api/generated/flowcontrol-v1.ts';
import type { Check } from '../../api/validation/check.ts';
import { dnsSubdomain } from '../../api/validation/formats.ts';
import { validateMetadata } from '../../api/validation/metadata.ts';
import type { ResourceDefinition } from '../../registry/resource.ts';
import { specAndStatus } from '../workload.ts';

/** What FlowSchemas and priority levels have in common. */
export function flowControlKind<T extends FlowSchema | PriorityLevelConfiguration>(
  kind: string,
  validateSpec: (object: T, at: Check) => void,
): ResourceDefinition<T> {
  const validate = (object: T, at: Check): void => {
    validateMetadata(object.metadata, at, dnsSubdomain, false);
    validateSpec(object, at.field('spec'));
  };
  return {
    group: 'flowcontrol.apiserver.k8s.io',
    version: 'v1',
    kind,
    plural: `${kind.toLowerCase()}s`,
    namespaced: false,
    ...specAndStatus<T>(`flowcontrol.v1.${kind}Spec`, {}),
    validate,
    validateUpdate: (object, _old, at) => validate(object, at),
    subresources: {
      status: {
        type: 'stored',
        resetFields: [['metadata'], ['spec']],
        prepareUpdate(draft, old) {
          draft.metadata = { ...old.metadata, managedFields: draft.metadata.managedFields };
          draft.spec = old.spec;
        },
        validateUpdate({ status }, _old, root) {
          const types = new Set<string>();
          root.field('status.conditions').each(status.conditions, ({ type = '' }, at) => {
            at.field('type').unique(type, types);
            at.field('type').present(type);
          });
        },
      },
    },
  };
}
