import type { Controller } from '../../client/controller.ts';
import { nodeLifecycleController } from './lifecycle.ts';

export const nodeControllers: readonly Controller[] = [nodeLifecycleController];
