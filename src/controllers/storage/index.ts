import type { Controller } from '../../client/controller.ts';
import { attributesProtectionController, claimProtectionController, volumeProtectionController } from './protection.ts';

export const storageControllers: readonly Controller[] = [
  attributesProtectionController,
  claimProtectionController,
  volumeProtectionController,
];
