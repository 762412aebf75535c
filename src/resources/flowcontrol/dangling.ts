import type {
  FlowSchema,
  FlowSchemaCondition,
  PriorityLevelConfiguration,
} from '../../api/generated/flowcontrol-v1.ts';
import { quote } from '../../api/go-format.ts';
import { hasReason } from '../../api/status.ts';
import { formatTime } from '../../api/time.ts';
import type { RequestContext } from '../../registry/resource.ts';

export const API_VERSION = 'flowcontrol.apiserver.k8s.io/v1';
export const STATUS_MANAGER = 'api-priority-and-fairness-config-consumer-v1';

export function danglingCondition(level: string, exists: boolean, now: number): FlowSchemaCondition {
  const outcome = exists ? 'and it exists' : 'but there is no such object';
  return {
    type: 'Dangling',
    status: exists ? 'False' : 'True',
    lastTransitionTime: formatTime(now),
    reason: exists ? 'Found' : 'NotFound',
    message: `This FlowSchema references the PriorityLevelConfiguration object named ${quote(level)} ${outcome}`,
  };
}

/** Notes on a schema whether its priority level exists. */
export async function markDangling(
  { metadata, spec, status }: FlowSchema,
  { client, now }: RequestContext,
): Promise<void> {
  const level = spec.priorityLevelConfiguration;
  const exists = Boolean(await client.resource(API_VERSION, 'PriorityLevelConfiguration').find(level));
  const condition = danglingCondition(level.name, exists, now);
  const earlier = status.conditions?.find(({ type }) => type === condition.type);
  if ((['status', 'reason', 'message'] as const).every((field) => earlier?.[field] === condition[field])) return;
  await client
    .resource(API_VERSION, 'FlowSchema')
    .apply(
      { metadata: { name: metadata.name }, status: { conditions: [condition] } },
      { subresource: 'status', fieldManager: STATUS_MANAGER, force: true },
    )
    .catch((error) => {
      if (!hasReason(error, 'NotFound')) throw error;
    });
}

/** For when a priority level has come or gone. */
export async function markSchemasOf({ metadata }: PriorityLevelConfiguration, context: RequestContext): Promise<void> {
  const { items } = await context.client.resource(API_VERSION, 'FlowSchema').list();
  const affected = items.filter(({ spec }) => spec.priorityLevelConfiguration.name === metadata.name);
  await Promise.all(affected.map((schema) => markDangling(schema, context)));
}
