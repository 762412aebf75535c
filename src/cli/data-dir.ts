import os from 'node:os';
import path from 'node:path';

export function defaultDataDir(): string {
  return path.join(process.env.XDG_STATE_HOME || path.join(os.homedir(), '.local', 'state'), 'coracle', 'default');
}
