import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { lazy } from '../base/lazy.ts';
import type { Settings } from './settings.ts';
import type { Defer } from './storage.ts';

export interface Folders {
  /** Absent unless the store is on disk. */
  dataDir: string | undefined;
  kubeconfigPath: string;
  /** Where nodes keep their pods' files. */
  nodes(): string;
}

/** Where a cluster's files go. A temporary folder is made only if something needs it. */
export function foldersOf(settings: Settings, defer: Defer): Folders {
  const scratch = lazy(() => {
    const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'coracle-'));
    // Windows refuses while a client still has the kubeconfig open.
    defer(() => fs.rmSync(folder, { recursive: true, force: true, maxRetries: 5 }));
    return folder;
  });
  const dataDir = settings.dataDir ?? (settings.store === 'disk' ? scratch() : undefined);
  return {
    dataDir,
    kubeconfigPath: path.resolve(settings.kubeconfig ?? path.join(dataDir ?? scratch(), 'kubeconfig')),
    nodes: () => path.resolve(dataDir ?? scratch(), 'nodes'),
  };
}
