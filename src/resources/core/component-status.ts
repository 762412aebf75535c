import type { ComponentCondition, ComponentStatus } from '../../api/generated/core-v1.ts';
import { type BuiltIn, defineResource } from '../../registry/resource.ts';
import { nameColumn } from '../columns.ts';

/** Which components run. They are parts of the process that answers, so those that do are up whenever it is. */
export interface Components {
  controllerManager: boolean;
  scheduler: boolean;
}

const HEALTHY: ComponentCondition = { type: 'Healthy', status: 'True', message: 'ok' };

/** In the words of upstream, which probes each component at a port of its own. */
const off = (port: number): ComponentCondition => ({
  type: 'Healthy',
  status: 'False',
  message: `Get "https://127.0.0.1:${port}/healthz": dial tcp 127.0.0.1:${port}: connect: connection refused`,
});

export const componentStatuses = ({ components }: { components: Components }): BuiltIn =>
  defineResource<ComponentStatus>({
    group: '',
    version: 'v1',
    kind: 'ComponentStatus',
    plural: 'componentstatuses',
    shortNames: ['cs'],
    namespaced: false,
    verbs: ['get', 'list'],
    computed: {
      async list(context) {
        context.warn('v1 ComponentStatus is deprecated in v1.19+');
        return [
          {
            metadata: { name: 'controller-manager' },
            conditions: [components.controllerManager ? HEALTHY : off(10_257)],
          },
          { metadata: { name: 'scheduler' }, conditions: [components.scheduler ? HEALTHY : off(10_259)] },
          { metadata: { name: 'etcd-0' }, conditions: [HEALTHY] },
        ];
      },
    },
    validate() {},
    validateUpdate() {},
    columns: [
      nameColumn,
      { name: 'Status', cell: ({ conditions }) => (conditions?.[0]?.status === 'True' ? 'Healthy' : 'Unhealthy') },
      { name: 'Message', cell: ({ conditions }) => conditions?.[0]?.message },
      { name: 'Error', cell: ({ conditions }) => conditions?.[0]?.error },
    ],
  });
