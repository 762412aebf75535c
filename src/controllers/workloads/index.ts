import type { Controller } from '../../client/controller.ts';
import { cronJobController } from './cron-job/controller.ts';
import { daemonSetController } from './daemon-set/controller.ts';
import { deploymentController } from './deployment/controller.ts';
import { jobController } from './job/controller.ts';
import { finishedJobCleaner } from './job/ttl.ts';
import { replicaSetController, replicationController } from './replica-set/controller.ts';
import { statefulSetController } from './stateful-set/controller.ts';

export const workloadControllers: readonly Controller[] = [
  cronJobController,
  daemonSetController,
  deploymentController,
  finishedJobCleaner,
  jobController,
  replicaSetController,
  replicationController,
  statefulSetController,
];
