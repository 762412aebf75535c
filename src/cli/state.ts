// Where the command keeps things. No cluster's name begins with a dot, so the other folders' names do.

import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { IS_WINDOWS } from '../base/platform.ts';

export const DEFAULT_NAME = 'default';
/** That of `coracle node`. */
export const NODE_FOLDER = 'node';

export const stateFolder = (...parts: string[]): string =>
  path.resolve(process.env.XDG_STATE_HOME || path.join(os.homedir(), '.local', 'state'), 'coracle', ...parts);

/** macOS and Windows ignore case. */
const isNodes = (name: string): boolean => (process.platform === 'linux' ? name : name.toLowerCase()) === NODE_FOLDER;

/** Other programs take these for a device, or drop the last dot. */
const isReserved = (name: string): boolean => IS_WINDOWS && /^(con|prn|aux|nul|com\d|lpt\d)(\.|$)|\.$/i.test(name);

export const isName = (name: string): boolean =>
  /^[a-z0-9][-a-z0-9_.]{0,62}$/i.test(name) && !isNodes(name) && !isReserved(name);

export function checkedName(name: string): string {
  if (isName(name)) return name;
  if (isReserved(name)) throw new Error(`Windows allows no folder named ${name}; choose another name`);
  if (isNodes(name)) throw new Error(`the name ${name} is taken by coracle node`);
  throw new Error("a cluster's name is up to 63 letters, digits, dashes, dots and underscores, from a letter or digit");
}

/** Where the file system ignores case, another spelling of a name would lead to that cluster's data. */
export function dataDirOf(name = DEFAULT_NAME): string {
  const folder = stateFolder(checkedName(name));
  const names = fs.existsSync(folder) ? fs.readdirSync(stateFolder()) : [];
  const other = !names.includes(name) && names.find((each) => each.toLowerCase() === name.toLowerCase());
  if (other) throw new Error(`${name} and ${other} are one folder on this file system; did you mean ${other}?`);
  return folder;
}

/** However they are spelled: on macOS /tmp is a link, and there and on Windows case does not count. */
export function isSameFolder(a: string | undefined, b: string): boolean {
  const real = (folder: string): string => {
    const name = fs.existsSync(folder) ? fs.realpathSync.native(folder) : path.resolve(folder);
    return IS_WINDOWS ? name.toLowerCase() : name;
  };
  return a !== undefined && real(a) === real(b);
}

export const logOf = (name = 'unnamed'): string => stateFolder('.logs', `${checkedName(name)}.log`);
