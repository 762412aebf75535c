import type { Controller } from '../../client/controller.ts';
import { cacheTtlController } from './cache-ttl.ts';
import { nodeIpamController } from './ipam.ts';
import { nodeLifecycleController } from './lifecycle/controller.ts';
import { taintEvictionController } from './taint-eviction.ts';

export const nodeControllers: readonly Controller[] = [
  cacheTtlController,
  nodeIpamController,
  nodeLifecycleController,
  taintEvictionController,
];
