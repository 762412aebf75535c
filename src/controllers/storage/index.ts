import type { Controller } from '../../client/controller.ts';
import { attachDetachController } from './attach-detach.ts';
import { binderController } from './binder/controller.ts';
import { ephemeralVolumeController } from './ephemeral.ts';
import { expanderController } from './expander.ts';
import { localProvisionerController } from './local-provisioner.ts';
import { attributesProtectionController, claimProtectionController, volumeProtectionController } from './protection.ts';

export const storageControllers: readonly Controller[] = [
  attachDetachController,
  attributesProtectionController,
  binderController,
  claimProtectionController,
  ephemeralVolumeController,
  expanderController,
  localProvisionerController,
  volumeProtectionController,
];
