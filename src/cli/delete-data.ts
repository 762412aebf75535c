import fs from 'node:fs';
import path from 'node:path';
import { PARTIAL } from '../base/atomic-file.ts';
import { clearKubeconfig } from '../cluster/kubeconfig.ts';
import { unmountVolumes } from '../runtime/tmpfs.ts';
import { OWN_NAMES } from '../storage/disk/data-directory.ts';
import { lockDirectory } from '../storage/disk/lock.ts';

const NODE_PARTS = ['pods', 'volumes'];

const isAbandoned = (name: string): boolean =>
  name.endsWith(PARTIAL) && OWN_NAMES.some((ours) => name.startsWith(`${ours}.`));

/** Each node has a folder, which is named as the cluster or the machine named the node. */
function removeNodes(nodes: string): void {
  if (!fs.lstatSync(nodes, { throwIfNoEntry: false })?.isDirectory()) return;
  for (const entry of fs.readdirSync(nodes, { withFileTypes: true })) {
    const folder = path.join(nodes, entry.name);
    const isNodes =
      entry.isDirectory() &&
      (/^node-\d+$/.test(entry.name) || fs.readdirSync(folder).every((name) => NODE_PARTS.includes(name)));
    if (isNodes) fs.rmSync(folder, { recursive: true, force: true });
  }
  if (!fs.readdirSync(nodes).length) fs.rmdirSync(nodes);
}

/** Removes what a cluster made in its data directory, and the directory if that was all. Resolves to what is left. */
export async function deleteData(folder: string): Promise<string[]> {
  if (!fs.lstatSync(folder).isDirectory())
    throw new Error(`${folder} is not a folder that Coracle made; remove it yourself`);
  const unlock = await lockDirectory(folder);
  if (!unlock) throw new Error(`a running cluster is using ${folder}; stop it with: coracle down --data-dir ${folder}`);
  try {
    const names = fs.readdirSync(folder);
    if (names.includes('format.json') || (names.includes('journal') && names.includes('identity.json'))) {
      // One to which other clusters were added stays, and is named among what is left.
      await clearKubeconfig(path.join(folder, 'kubeconfig')).catch(() => {});
      await unmountVolumes(path.join(folder, 'nodes'));
      removeNodes(path.join(folder, 'nodes'));
      const made = OWN_NAMES.filter((name) => name !== 'kubeconfig' && name !== 'nodes').reverse();
      for (const name of [...names.filter(isAbandoned), ...made])
        fs.rmSync(path.join(folder, name), { recursive: true, force: true });
    }
  } finally {
    unlock();
  }
  const left = fs.readdirSync(folder);
  if (left.length === 0) fs.rmdirSync(folder);
  return left;
}
