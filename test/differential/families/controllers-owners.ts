// What keeps objects in being: their owners and finalizers, the claims on volumes, and the namespace.

import { ownerSteps } from '../controllers/owners.ts';
import { playWithControllers } from '../controllers/play.ts';
import { sequenceFrom } from '../controllers/sequence.ts';
import { install, servers } from '../controllers/servers.ts';
import { storageSteps } from '../controllers/storage.ts';

export const family = {
  share: 2,
  concurrency: 32,
  servers,
  install,
  generate: (random) => sequenceFrom(random, [random.chance(0.6) ? ownerSteps(random) : storageSteps(random)], 0.2),
  play: playWithControllers,
};
