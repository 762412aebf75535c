import fs from 'node:fs';
import path from 'node:path';
import { messageOf } from '../base/log.ts';
import { decodeText } from '../codec/text.ts';
import { folderAdvice, KUSTOMIZATIONS, kustomizeAdvice } from './manifest-faults.ts';
import { type Manifest, manifestsIn, type Warn } from './manifest-objects.ts';

const MANIFEST_NAME = /\.(?:ya?ml|json)$/i;
const URL_START = /^https?:\/\//;

const labelOf = (file: string): string => (file === '-' ? 'standard input' : file);

export const isFolder = (location: string): boolean =>
  location !== '-' && fs.existsSync(location) && fs.statSync(location).isDirectory();

function textOf(file: string): string {
  try {
    return decodeText(fs.readFileSync(file === '-' ? 0 : file));
  } catch (error) {
    if (URL_START.test(file)) throw new Error(`${file}: nothing is downloaded; save it to a file first`);
    const isMissing = (error as NodeJS.ErrnoException).code === 'ENOENT';
    throw new Error(`${labelOf(file)}: ${isMissing ? 'no such file or folder' : messageOf(error)}`);
  }
}

/** In the order of `kubectl apply -R`, which decides what wins when two files have the same object. */
function filesIn(folder: string): string[] {
  return fs
    .readdirSync(folder, { withFileTypes: true })
    .filter(({ name }) => !name.startsWith('.') && !KUSTOMIZATIONS.includes(name))
    .sort((a, b) => (a.name < b.name ? -1 : 1))
    .flatMap((entry) => {
      const file = path.join(folder, entry.name);
      return entry.isDirectory() ? filesIn(file) : MANIFEST_NAME.test(file) ? [file] : [];
    });
}

function manifestsAt(location: string, warn?: Warn): Manifest[] {
  if (KUSTOMIZATIONS.includes(path.basename(location)) && fs.existsSync(location))
    throw new Error(kustomizeAdvice(path.dirname(location)));
  if (!isFolder(location)) return manifestsIn({ label: labelOf(location), text: textOf(location) }, warn);
  return filesIn(location).flatMap((file) =>
    manifestsIn({ label: file, text: textOf(file), advice: () => folderAdvice(location, file) }, warn),
  );
}

/** As kubectl does, it takes a path that does not exist for a pattern. */
async function expanded(location: string): Promise<string[]> {
  if (!/[*?[]/.test(location) || fs.existsSync(location) || URL_START.test(location)) return [location];
  const { glob } = await import('tinyglobby');
  const options = { dot: true, onlyFiles: false, expandDirectories: false, absolute: path.isAbsolute(location) };
  const matches = await glob(location.replaceAll(path.sep, '/'), options);
  if (!matches.length) throw new Error(`${location}: nothing matches this pattern`);
  return matches.sort();
}

/** The objects in files, in folders and their subfolders, and for `-` in standard input. Errors name file and line. */
export async function readManifests(given: readonly string[], warn?: Warn): Promise<Manifest[]> {
  const locations = (await Promise.all(given.map(expanded))).flat();
  const manifests = locations.flatMap((location) => {
    const found = manifestsAt(location, warn);
    const advice = found.length === 0 && kustomizeAdvice(location);
    if (advice) throw new Error(`${location}: it holds no objects; ${advice}`);
    return found;
  });
  const [first] = locations;
  if (first && !manifests.length) throw new Error(`${labelOf(first)}: it holds no objects`);
  return manifests;
}
