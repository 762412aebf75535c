import fs from 'node:fs';
import path from 'node:path';
import { writeAtomically } from '../../base/atomic-file.ts';
import { IS_WINDOWS } from '../../base/platform.ts';
import { isOurScript, type Scripts, shellScripts, windowsScripts } from './script-texts.ts';
import { STAND_INS } from './stand-ins.ts';

function isOurs(file: string): boolean {
  const stat = fs.lstatSync(file, { throwIfNoEntry: false });
  return !stat || (stat.isFile() && stat.size < 10_000 && isOurScript(fs.readFileSync(file, 'utf8')));
}

export const scriptsFor = (controllers: string | undefined, release: string): Scripts =>
  (IS_WINDOWS ? windowsScripts : shellScripts)(
    Object.keys(STAND_INS),
    fs.realpathSync(process.argv[1] ?? ''),
    controllers,
    release,
  );

/** A real kubectl is left in the place of ours. */
export async function writeScripts(folder: string, scripts: Scripts): Promise<void> {
  const needed = scripts.map(([name]) => name).filter((name) => !name.startsWith('kubectl'));
  // Windows would run these, and pass over the scripts.
  const preferred = IS_WINDOWS ? Object.keys(STAND_INS).map((name) => `${name}.exe`) : [];
  const foreign = [...needed, ...preferred].map((name) => path.join(folder, name)).find((file) => !isOurs(file));
  if (foreign) throw new Error(`${foreign} is another program, and would be lost; remove it, or choose another folder`);
  fs.mkdirSync(folder, { recursive: true });
  for (const [name, text] of scripts) {
    if (isOurs(path.join(folder, name))) await writeAtomically(path.join(folder, name), text, { mode: 0o755 });
  }
}
