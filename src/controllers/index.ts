import { type Controller, runController } from '../client/controller.ts';
import type { Environment } from '../client/environment.ts';
import { deploymentController } from './deployment/controller.ts';
import { garbageCollector } from './garbage-collector/controller.ts';
import { namespaceController } from './namespace/controller.ts';
import { rootCaPublisher, serviceAccountController } from './namespace-defaults.ts';
import { nodeLifecycleController } from './node-lifecycle.ts';
import { replicaSetController } from './replica-set/controller.ts';
import { resourceQuotaController } from './resource-quota.ts';
import { roleAggregationController } from './role-aggregation.ts';
import { secretTokenController } from './secret-tokens.ts';
import { selectControllers } from './selection.ts';
import {
  attributesProtectionController,
  claimProtectionController,
  volumeProtectionController,
} from './storage-protection.ts';
import { unattendedController } from './unattended.ts';

const CONTROLLERS: readonly Controller[] = [
  attributesProtectionController,
  claimProtectionController,
  volumeProtectionController,
  deploymentController,
  garbageCollector,
  namespaceController,
  nodeLifecycleController,
  replicaSetController,
  resourceQuotaController,
  roleAggregationController,
  rootCaPublisher,
  secretTokenController,
  serviceAccountController,
  unattendedController,
];

/** `list` is in the syntax of kube-controller-manager's `--controllers`. Throws for a name that we do not have. */
export const controllersNamed = (list: readonly string[]): Controller[] => selectControllers(CONTROLLERS, list);

export async function startControllers(environment: Environment, list: readonly string[] = ['*']): Promise<void> {
  await Promise.all(
    controllersNamed(list).map((controller) => runController(environment, 'kube-controller-manager', controller)),
  );
}
