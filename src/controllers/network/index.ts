import type { Controller } from '../../client/controller.ts';
import { endpointSliceController } from './endpoint-slices.ts';
import { endpointsController } from './endpoints.ts';
import { loadBalancerController } from './load-balancer.ts';
import { mirroringController } from './mirroring.ts';
import { serviceCidrController } from './service-cidr.ts';

export const networkControllers: readonly Controller[] = [
  endpointSliceController,
  endpointsController,
  loadBalancerController,
  mirroringController,
  serviceCidrController,
];
