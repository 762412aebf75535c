import type { ComponentStatus } from '../../api/generated/core-v1.ts';
import { defineResource } from '../../registry/resource.ts';
import { nameColumn } from '../columns.ts';

/** These are parts of the process that answers, so they are up whenever it is. */
const COMPONENTS = ['controller-manager', 'scheduler', 'etcd-0'];

export const componentStatuses = defineResource<ComponentStatus>({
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
      return COMPONENTS.map((name) => ({
        metadata: { name },
        conditions: [{ type: 'Healthy', status: 'True', message: 'ok' }],
      }));
    },
  },
  validate() {},
  validateUpdate() {},
  columns: [
    nameColumn,
    { name: 'Status', cell: ({ conditions }) => conditions?.[0]?.type },
    { name: 'Message', cell: ({ conditions }) => conditions?.[0]?.message },
    { name: 'Error', cell: ({ conditions }) => conditions?.[0]?.error },
  ],
});
