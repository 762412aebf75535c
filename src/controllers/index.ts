import { type Controller, runController } from '../client/controller.ts';
import type { Environment } from '../client/environment.ts';
import { deploymentController } from './deployment/controller.ts';
import { garbageCollector } from './garbage-collector/controller.ts';
import { namespaceController } from './namespace/controller.ts';
import { rootCaPublisher, serviceAccountController } from './namespace-defaults.ts';
import { nodeLifecycleController } from './node-lifecycle.ts';
import { replicaSetController } from './replica-set/controller.ts';
import {
  attributesProtectionController,
  claimProtectionController,
  volumeProtectionController,
} from './storage-protection.ts';

const CONTROLLERS: readonly Controller[] = [
  attributesProtectionController,
  claimProtectionController,
  volumeProtectionController,
  deploymentController,
  garbageCollector,
  namespaceController,
  nodeLifecycleController,
  replicaSetController,
  rootCaPublisher,
  serviceAccountController,
];

export async function startControllers(environment: Environment): Promise<void> {
  await Promise.all(CONTROLLERS.map((controller) => runController(environment, 'kube-controller-manager', controller)));
}
