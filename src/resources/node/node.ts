import type { Node } from '../../api/generated/core-v1.ts';
import type { Release } from '../../api/release.ts';
import { noteEmpty, sentEmpty } from '../../api/sent-empty.ts';
import { cidrWarnings } from '../../api/validation/ip.ts';
import { type Column, defineResource } from '../../registry/resource.ts';
import { ageColumn, nameColumn, orNone } from '../columns.ts';
import { roundResources } from '../resource-lists.ts';
import { validateNode, validateNodeUpdate } from './validation.ts';

const ROLE_PREFIX = 'node-role.kubernetes.io/';

function statusOf({ spec, status }: Node): string {
  const ready = status.conditions?.findLast(({ type }) => type === 'Ready');
  return `${ready ? (ready.status === 'True' ? 'Ready' : 'NotReady') : 'Unknown'}${spec.unschedulable ? ',SchedulingDisabled' : ''}`;
}

function rolesOf({ metadata: { labels = {} } }: Node): string {
  const roles = Object.entries(labels).map(([key, value]) => {
    if (key.startsWith(ROLE_PREFIX)) return key.slice(ROLE_PREFIX.length);
    return key === 'kubernetes.io/role' ? value : '';
  });
  return orNone([...new Set(roles.filter(Boolean))].sort().join(','));
}

const addressColumn = (name: string, type: string): Column<Node> => ({
  name,
  priority: 1,
  cell: ({ status }) => status.addresses?.find((each) => each.type === type)?.address ?? '<none>',
});

const infoColumn = (name: string, field: 'osImage' | 'kernelVersion' | 'containerRuntimeVersion'): Column<Node> => ({
  name,
  priority: 1,
  cell: ({ status }) => status.nodeInfo[field] || '<unknown>',
});

function* warnings({ spec }: Node, _old: Node | undefined, { has }: Release): Iterable<string> {
  if (spec.configSource) yield 'spec.configSource: the feature is removed';
  if (spec.externalID) yield 'spec.externalID: this field is deprecated, and is unused by Kubernetes';
  if (!has.ipWarnings) return;
  for (const [index, cidr] of (spec.podCIDRs ?? []).entries()) yield* cidrWarnings(`spec.podCIDRs[${index}]`, cidr);
}

/** An `allocatable` that was sent empty is stored as none, and so gets its default after all. */
const defaultWhenStored = (status: Node['status']): void => noteEmpty(status, 'allocatable', undefined);

export const nodes = defineResource<Node>({
  group: '',
  version: 'v1',
  kind: 'Node',
  plural: 'nodes',
  shortNames: ['no'],
  namespaced: false,
  collection: 'minions',
  defaults({ spec, status }) {
    // Where the old field and the new one disagree, the old one wins.
    if (spec.podCIDR && spec.podCIDR !== spec.podCIDRs?.[0]) spec.podCIDRs = [spec.podCIDR];
    spec.podCIDR = spec.podCIDRs?.[0];
    if (!sentEmpty(status, 'allocatable')) status.allocatable ??= status.capacity && { ...status.capacity };
    roundResources(status.capacity);
    roundResources(status.allocatable);
  },
  lacksDefaults: ({ status }) => !status.allocatable && Boolean(status.capacity),
  prepareCreate({ spec, status }, { release: { gates } }) {
    // A write to the status keeps these regardless.
    if (!gates.SupplementalGroupsPolicy) status.features = undefined;
    if (!gates.RecursiveReadOnlyMounts && !gates.UserNamespacesSupport) status.runtimeHandlers = undefined;
    spec.configSource = undefined;
    status.config = undefined;
    defaultWhenStored(status);
  },
  prepareUpdate(draft, old) {
    draft.status = old.status;
    if (!old.spec.configSource) draft.spec.configSource = undefined;
  },
  resetFields: [['status']],
  validate: validateNode,
  validateUpdate(node, old, at) {
    validateNode(node, at);
    validateNodeUpdate(node, old, at);
  },
  warnings,
  columns: [
    nameColumn,
    { name: 'Status', cell: statusOf },
    { name: 'Roles', cell: rolesOf },
    ageColumn,
    { name: 'Version', cell: ({ status }) => status.nodeInfo.kubeletVersion },
    addressColumn('Internal-IP', 'InternalIP'),
    addressColumn('External-IP', 'ExternalIP'),
    infoColumn('OS-Image', 'osImage'),
    infoColumn('Kernel-Version', 'kernelVersion'),
    infoColumn('Container-Runtime', 'containerRuntimeVersion'),
  ],
  selectableFields: { 'spec.unschedulable': ({ spec }) => String(spec.unschedulable ?? false) },
  unknownFieldMessage: (field) => `field label not supported: ${field}`,
  subresources: {
    proxy: { type: 'stream', kind: 'NodeProxyOptions', verbs: ['create', 'delete', 'get', 'patch', 'update'] },
    status: {
      type: 'stored',
      resetFields: [['spec']],
      prepareUpdate(draft, old) {
        draft.spec = old.spec;
        defaultWhenStored(draft.status);
        if (!old.status.config) draft.status.config = undefined;
      },
      validateUpdate: validateNodeUpdate,
    },
  },
});
