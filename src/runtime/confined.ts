// Makes files in a folder that containers write to, and may be changing at this moment.
import fs, { type FileHandle } from 'node:fs/promises';
import path from 'node:path';

/** Linux's flag that holds a file of any type without opening it for reading or writing. */
const O_PATH = 0o10000000;
const MAX_LINKS = 40;

export interface Wanted {
  /** The last step is to be a file, if there is nothing there yet. */
  isFile?: boolean;
  /** Of the folders that are made. */
  mode?: number;
}

/** Stays with what was opened, whatever is renamed or linked afterwards. */
const pathOf = ({ fd }: FileHandle): string => `/proc/self/fd/${fd}`;

/** Neither call follows a link. Resolves to false if something has the name already. */
async function create(file: string, isFile: boolean): Promise<boolean> {
  try {
    await (isFile ? fs.writeFile(file, '', { flag: 'wx' }) : fs.mkdir(file));
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'EEXIST') return false;
    throw error;
  }
}

/** Resolves to the real path of `relative`, which is made if need be. Throws if a link leads it out of the volume. */
export async function makeWithin(volume: string, relative: string, wanted: Wanted, links = 0): Promise<string> {
  const root = await fs.realpath(volume);
  const inside = (file: string): string => {
    const isInside = file === root || file.startsWith(path.join(root, '/'));
    if (!isInside || links > MAX_LINKS) throw new Error(`${relative} leads out of its volume`);
    return file;
  };
  const steps = path.relative(root, inside(path.resolve(root, relative))).split('/');
  let reached = root;
  let held = await fs.open(root, O_PATH);
  try {
    for (const [index, step] of steps.entries()) {
      const next = `${pathOf(held)}/${step || '.'}`;
      const isNew = await create(next, wanted.isFile === true && index === steps.length - 1);
      const opened = await fs.open(next, O_PATH).catch(() => undefined);
      if (!opened) {
        const target = path.resolve(reached, await fs.readlink(next), ...steps.slice(index + 1));
        return await makeWithin(root, inside(target), wanted, links + 1);
      }
      await held.close();
      held = opened;
      reached = inside(await fs.readlink(pathOf(held)));
      if (isNew && wanted.mode !== undefined) await fs.chmod(pathOf(held), wanted.mode);
    }
    return reached;
  } finally {
    await held.close();
  }
}
