import type { Controller } from '../../client/controller.ts';
import { deploymentController } from './deployment/controller.ts';
import { replicaSetController } from './replica-set/controller.ts';

export const workloadControllers: readonly Controller[] = [deploymentController, replicaSetController];
