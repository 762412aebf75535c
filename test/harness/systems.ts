// Tests that some operating systems cannot run. Where one is skipped, its name says why.
import { test } from 'vitest';

export const isWindows = process.platform === 'win32';
export const isLinux = process.platform === 'linux';

export const testIf = (canRun, reason) =>
  canRun ? test : (name, ...rest) => test.skip(`${name} (skipped: ${reason})`, ...rest);

export const posixTest = testIf(!isWindows, 'it needs a POSIX shell, signals, links or file modes');
export const linuxTest = testIf(isLinux, 'it needs Linux');
