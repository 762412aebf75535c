// A root folder that shows this machine's files, with a pod's volumes laid over them. Nothing outside it is changed.
import fs from 'node:fs/promises';
import path from 'node:path';
import { makeWithin } from '../confined.ts';
import { readIfPresent, statIfPresent } from '../host.ts';
import type { Mount } from '../runtime.ts';

/** Where the whole machine appears. The entries of a folder that has a volume below it are links to there. */
const HOST = '/.host';

/** With links followed as far as the path exists, so that `/var/run/x` is `/run/x`. */
async function resolved(file: string): Promise<string> {
  const parent = path.dirname(file);
  if (parent === file) return file;
  const whole = path.join(await resolved(parent), path.basename(file));
  return (await statIfPresent(whole))?.isDirectory() ? fs.realpath(whole) : whole;
}

const isBelow = (file: string, folder: string): boolean =>
  file.startsWith(folder.endsWith('/') ? folder : `${folder}/`);
const escaped = (file: string): string =>
  file.replace(/[\s\\#]/g, (character) => `\\${character.charCodeAt(0).toString(8).padStart(3, '0')}`);

/** A user namespace may add flags to a mount, but has to repeat those that it has. */
function lockedFlags(file: string): string[] {
  const mounts = readIfPresent('/proc/self/mountinfo')
    .split('\n')
    .map((line) => line.split(' '));
  const holder = mounts
    .filter(([, , , , point = '?']) => isBelow(`${file}/`, point))
    .sort((a, b) => (a[4]?.length ?? 0) - (b[4]?.length ?? 0))
    .at(-1);
  return holder?.[5]?.split(',').filter((flag) => flag !== 'rw') ?? [];
}

/** Fills `root` with mount points and links, and resolves to the table of mounts that completes it. */
export async function buildRoot(root: string, given: readonly Mount[]): Promise<string> {
  const mounts: (Mount & { at: string })[] = [];
  for (const mount of given) mounts.push({ ...mount, at: await resolved(path.resolve('/', mount.containerPath)) });
  mounts.sort((a, b) => a.at.length - b.at.length);
  await fs.mkdir(path.join(root, HOST), { recursive: true });
  const opened = new Set(['/']);
  for (const { at, hostPath } of mounts) {
    const outer = mounts.findLast((other) => isBelow(at, other.at));
    const isFile = !(await fs.stat(hostPath)).isDirectory();
    await makeWithin(outer?.hostPath ?? root, path.relative(outer?.at ?? '/', at), { isFile });
    for (let folder = path.dirname(at); !outer && !opened.has(folder); folder = path.dirname(folder))
      opened.add(folder);
  }

  const table = [['/', HOST, 'rbind']];
  for (const folder of opened) {
    for (const entry of await fs.readdir(folder, { withFileTypes: true }).catch(() => [])) {
      const real = path.join(folder, entry.name);
      const shown = path.join(root, real);
      if (await fs.lstat(shown).catch(() => undefined)) continue;
      if (folder === '/' && entry.isDirectory()) {
        await fs.mkdir(shown);
        table.push([real, real, 'rbind']);
      } else await fs.symlink(entry.isSymbolicLink() ? await fs.readlink(real) : path.join(HOST, real), shown);
    }
  }
  for (const { hostPath, at, readOnly } of mounts)
    table.push([hostPath, at, ['rbind', ...(readOnly ? ['ro', ...lockedFlags(hostPath)] : [])].join()]);
  return table
    .map(([from = '', to = '', flags]) => `${escaped(from)} ${escaped(path.join(root, to))} none ${flags}\n`)
    .join('');
}

/** Throws, in runc's words, unless the name leads to a program as the container sees files. */
export async function checkExecutable(
  name: string,
  searchPath: string,
  cwd: string,
  mounts: readonly Mount[],
): Promise<void> {
  const onHost = (file: string): string => {
    const mount = mounts.find(({ containerPath }) => isBelow(`${file}/`, containerPath));
    return mount ? path.join(mount.hostPath, file.slice(mount.containerPath.length)) : file;
  };
  const candidates = (name.includes('/') ? [''] : searchPath.split(':')).map((folder) =>
    onHost(path.resolve(cwd, folder, name)),
  );
  const found = (await Promise.all(candidates.map(statIfPresent))).flatMap((stats) => stats ?? []);
  if (found.some((stats) => stats.isFile() && stats.mode & 0o111)) return;
  const why = found.length > 0 ? 'permission denied' : `stat ${name}: no such file or directory`;
  throw new Error(`exec: "${name}": ${name.includes('/') ? why : 'executable file not found in $PATH'}`);
}
