// The schemas and priority levels that every cluster starts with, and that charts' own schemas refer to.

import type {
  FlowSchema,
  FlowSchemaSpec,
  PolicyRulesWithSubjects,
  PriorityLevelConfigurationSpec,
  Subject,
} from '../../api/generated/flowcontrol-v1.ts';
import type { KubeObject } from '../../api/object.ts';
import type { ReleaseData } from '../../api/release.ts';
import type { Random } from '../../base/random.ts';
import { readyMade } from '../../registry/ready-made.ts';
import type { Store } from '../../storage/store.ts';
import { API_VERSION, danglingCondition, STATUS_MANAGER } from './dangling.ts';
import { ANY_RESOURCE, CATCH_ALL_LEVEL, EVERYONE, everythingBy, group, MANDATORY_SCHEMAS } from './mandatory.ts';

const queued = (
  shares: number,
  lendablePercent: number,
  queues: number,
  handSize = 6,
): PriorityLevelConfigurationSpec => ({
  type: 'Limited',
  limited: {
    nominalConcurrencyShares: shares,
    limitResponse: { type: 'Queue', queuing: { queues, handSize, queueLengthLimit: 50 } },
    lendablePercent,
  },
});

const levels = (): Record<string, PriorityLevelConfigurationSpec> => ({
  exempt: { type: 'Exempt', exempt: { nominalConcurrencyShares: 0, lendablePercent: 0 } },
  'catch-all': CATCH_ALL_LEVEL,
  'global-default': queued(20, 50, 128),
  'leader-election': queued(10, 0, 16, 4),
  'node-high': queued(40, 25, 64),
  system: queued(30, 33, 64),
  'workload-high': queued(40, 50, 128),
  'workload-low': queued(100, 90, 128),
});

const schema = (level: string, rank: number, by: string, rules: PolicyRulesWithSubjects[]): FlowSchemaSpec => ({
  priorityLevelConfiguration: { name: level },
  matchingPrecedence: rank,
  ...(by && { distinguisherMethod: { type: by } }),
  rules,
});

function schemas({ has }: ReleaseData): Record<string, FlowSchemaSpec> {
  const user = (name: string): Subject => ({ kind: 'User', user: { name } });
  const manager = user('system:kube-controller-manager');
  const scheduler = user('system:kube-scheduler');
  const nodes = group('system:nodes');
  const leases = { verbs: ['*'], apiGroups: ['coordination.k8s.io'], resources: ['leases'], namespaces: ['*'] };
  const account = (name: string): Subject => ({
    kind: 'ServiceAccount',
    serviceAccount: { namespace: 'kube-system', name },
  });
  const lock = (apiGroup: string, ...resources: string[]) => ({
    verbs: ['get', 'create', 'update'],
    apiGroups: [apiGroup],
    resources,
    namespaces: ['*'],
  });
  return {
    ...MANDATORY_SCHEMAS,
    ...(!has.leasesAsOnlyLocks && {
      'endpoint-controller': schema('workload-high', 150, 'ByUser', [
        {
          subjects: [manager, account('endpoint-controller'), account('endpointslicemirroring-controller')],
          resourceRules: [lock('', 'endpoints')],
        },
      ]),
      'workload-leader-election': schema('leader-election', 200, 'ByUser', [
        {
          subjects: [account('*')],
          resourceRules: [lock('', 'endpoints', 'configmaps'), lock('coordination.k8s.io', 'leases')],
        },
      ]),
    }),
    probes: schema('exempt', 2, '', [
      {
        subjects: EVERYONE,
        nonResourceRules: [{ verbs: ['get'], nonResourceURLs: ['/healthz', '/readyz', '/livez'] }],
      },
    ]),
    'system-leader-election': schema('leader-election', 100, 'ByUser', [
      { subjects: [manager, scheduler, account('*')], resourceRules: [lock('coordination.k8s.io', 'leases')] },
    ]),
    'system-node-high': schema('node-high', 400, 'ByUser', [
      {
        subjects: [nodes],
        resourceRules: [{ ...ANY_RESOURCE, apiGroups: [''], resources: ['nodes', 'nodes/status'] }, leases],
      },
    ]),
    'system-nodes': schema('system', 500, 'ByUser', everythingBy(nodes)),
    'kube-controller-manager': schema('workload-high', 800, 'ByNamespace', everythingBy(manager)),
    'kube-scheduler': schema('workload-high', 800, 'ByNamespace', everythingBy(scheduler)),
    'kube-system-service-accounts': schema('workload-high', 900, 'ByNamespace', everythingBy(account('*'))),
    'service-accounts': schema('workload-low', 9000, 'ByUser', everythingBy(group('system:serviceaccounts'))),
    'global-default': schema('global-default', 9900, 'ByUser', everythingBy(...EVERYONE)),
  };
}

/** Stores those that are missing. */
export async function ensureFlowControl(
  store: Store,
  now: number,
  random: Random,
  release: ReleaseData,
): Promise<void> {
  const author = {
    manager: 'api-priority-and-fairness-config-producer-v1',
    now,
    random,
    implicit: ['priorityLevelConfiguration'],
  };
  const annotations = { 'apf.kubernetes.io/autoupdate-spec': 'true' };
  const make = <Spec>(kind: string, name: string, spec: Spec) => ({
    ...readyMade({ kind, apiVersion: API_VERSION }, { name, generation: 1, annotations }, { spec }, author),
    status: {},
  });
  const fields = { '.': {}, 'f:lastTransitionTime': {}, 'f:message': {}, 'f:reason': {}, 'f:status': {}, 'f:type': {} };
  const fieldsV1 = { 'f:status': { 'f:conditions': { 'k:{"type":"Dangling"}': fields } } };
  const makeSchema = ([name, spec]: [string, FlowSchemaSpec]): FlowSchema => {
    const made = make('FlowSchema', name, spec);
    const { managedFields = [] } = made.metadata;
    managedFields.unshift({
      ...managedFields[0],
      manager: STATUS_MANAGER,
      operation: 'Apply',
      fieldsV1,
      subresource: 'status',
    });
    return { ...made, status: { conditions: [danglingCondition(spec.priorityLevelConfiguration.name, true, now)] } };
  };
  const objects: KubeObject[] = [
    ...Object.entries(levels()).map(([name, spec]) => make('PriorityLevelConfiguration', name, spec)),
    ...Object.entries(schemas(release)).map(makeSchema),
  ];
  await Promise.all(
    objects.map((object) =>
      store.put(`${object.kind?.toLowerCase()}s`, object.metadata.name ?? '', object, { expected: 0 }),
    ),
  );
}
