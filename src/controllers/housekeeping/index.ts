import type { Controller } from '../../client/controller.ts';
import { garbageCollector } from './garbage-collector/controller.ts';
import { namespaceController } from './namespace/controller.ts';
import { rootCaPublisher, serviceAccountController } from './namespace-defaults.ts';
import { resourceQuotaController } from './resource-quota.ts';
import { roleAggregationController } from './role-aggregation.ts';
import { secretTokenController } from './secret-tokens.ts';

export const housekeepingControllers: readonly Controller[] = [
  garbageCollector,
  namespaceController,
  resourceQuotaController,
  roleAggregationController,
  rootCaPublisher,
  secretTokenController,
  serviceAccountController,
];
