import type { Controller } from '../../client/controller.ts';
import { bootstrapSigner, tokenCleaner } from './bootstrap-tokens.ts';
import { signingRequestApprover } from './certificates/approver.ts';
import { signingRequestCleaner } from './certificates/cleaner.ts';
import { signingRequestSigner } from './certificates/signer.ts';
import { disruptionController } from './disruption/controller.ts';
import { garbageCollector } from './garbage-collector/controller.ts';
import { legacyTokenCleaner } from './legacy-tokens/controller.ts';
import { namespaceController } from './namespace/controller.ts';
import { rootCaPublisher, serviceAccountController } from './namespace-defaults.ts';
import { podCollector } from './pod-collector.ts';
import { policyStatusController } from './policy-status/controller.ts';
import { resourceQuotaController } from './resource-quota.ts';
import { roleAggregationController } from './role-aggregation.ts';
import { secretTokenController } from './secret-tokens.ts';

export const housekeepingControllers: readonly Controller[] = [
  bootstrapSigner,
  disruptionController,
  garbageCollector,
  legacyTokenCleaner,
  podCollector,
  policyStatusController,
  signingRequestApprover,
  signingRequestCleaner,
  signingRequestSigner,
  tokenCleaner,
  namespaceController,
  resourceQuotaController,
  roleAggregationController,
  rootCaPublisher,
  secretTokenController,
  serviceAccountController,
];
