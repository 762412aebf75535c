// File systems in memory, in this machine's own mount namespace. They need root, and outlive the process that made them.
import { execFile } from 'node:child_process';
import fs from 'node:fs/promises';
import path from 'node:path';

function run(program: string, args: string[]): Promise<void> {
  const env = { ...process.env, PATH: `${process.env.PATH}:/usr/bin:/bin` };
  return new Promise((resolve, reject) => {
    execFile(program, args, { env }, (error, _, stderr) =>
      error ? reject(new Error(`${program} failed: ${stderr.trim() || error.message}`)) : resolve(),
    );
  });
}

/** Linux has it from 6.4. */
let hasNoSwap = true;

/** A folder that is a mount point already, or that holds files, is in use and is left as it is. Resolves to whether it mounted. */
export async function mountTmpfs(folder: string, bytes: number): Promise<boolean> {
  await fs.mkdir(folder, { recursive: true });
  const [own, parent] = await Promise.all([fs.stat(folder), fs.stat(path.dirname(folder))]);
  if (own.dev !== parent.dev || (await fs.readdir(folder)).length > 0) return false;
  const mount = (options: string): Promise<void> => run('mount', ['-t', 'tmpfs', '-o', options, 'tmpfs', folder]);
  try {
    await mount(`size=${bytes}${hasNoSwap ? ',noswap' : ''}`);
  } catch (error) {
    await mount(`size=${bytes}`).catch(() => Promise.reject(error));
    hasNoSwap = false;
  }
  return true;
}

const POD_VOLUME = /\/pods\/[^/]+\/volumes\/[^/]+$/;

const unescaped = (text: string): string =>
  text.replace(/\\([0-7]{3})/g, (_, code) => String.fromCharCode(Number.parseInt(code, 8)));

/** Unmounts the tmpfs of every pod's volume below the folder, whichever process mounted it. */
export async function unmountVolumes(folder: string): Promise<void> {
  const root = process.getuid?.() === 0 && (await fs.realpath(folder).catch(() => undefined));
  if (!root) return;
  const table = await fs.readFile('/proc/self/mounts', 'utf8').catch(() => '');
  const points = table.split('\n').flatMap((line) => {
    const [, point = '', type] = line.split(' ').map(unescaped);
    return type === 'tmpfs' && point.startsWith(`${root}/`) && POD_VOLUME.test(point) ? point : [];
  });
  // Lazily, or anything that has a file open there would keep the pod from going.
  if (points.length > 0) await run('umount', ['--lazy', ...points]);
}
