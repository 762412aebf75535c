import fs from 'node:fs';
import { statIfPresent } from '../host.ts';
import { logPath, MAX_LOG_BYTES, rotated } from '../log-file.ts';
import { type CriClient, RUNNING } from './client.ts';
import type { Inventory } from './inventory.ts';

export async function rotateLogs(cri: CriClient, inventory: Inventory, directory: string): Promise<void> {
  for (const [uid, { containers }] of inventory.pods) {
    for (const { id, metadata } of containers.filter(({ state }) => state === RUNNING)) {
      const file = logPath(directory, uid, metadata.name, metadata.attempt ?? 0);
      if (((await statIfPresent(file))?.size ?? 0) < MAX_LOG_BYTES) continue;
      await fs.promises.rename(file, rotated(file));
      await cri.call('ReopenContainerLog', { containerId: id }).catch(() => fs.promises.rename(rotated(file), file));
    }
  }
}
