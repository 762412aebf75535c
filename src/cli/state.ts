// Where the command keeps things. No cluster's name begins with a dot, so the other folders' names do.
import os from 'node:os';
import path from 'node:path';

export const DEFAULT_NAME = 'default';
/** That of `coracle node`. */
export const NODE_FOLDER = 'node';

export const stateFolder = (...parts: string[]): string =>
  path.resolve(process.env.XDG_STATE_HOME || path.join(os.homedir(), '.local', 'state'), 'coracle', ...parts);

export const isName = (name: string): boolean => /^[a-z0-9][-a-z0-9_.]{0,62}$/i.test(name) && name !== NODE_FOLDER;

export function checkedName(name: string): string {
  if (isName(name)) return name;
  if (name === NODE_FOLDER) throw new Error(`the name ${name} is taken by coracle node`);
  throw new Error("a cluster's name is up to 63 letters, digits, dashes, dots and underscores, from a letter or digit");
}

export const dataDirOf = (name = DEFAULT_NAME): string => stateFolder(checkedName(name));

export const logOf = (name = 'unnamed'): string => stateFolder('.logs', `${checkedName(name)}.log`);
