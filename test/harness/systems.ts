// Tests that some operating systems cannot run. Where one is skipped, its name says why.
import { spawnSync } from 'node:child_process';
import { describe, test } from 'vitest';

export const isWindows = process.platform === 'win32';
export const isLinux = process.platform === 'linux';

const onlyIf = (declare) => (canRun, reason) =>
  canRun ? declare : (name, ...rest) => declare.skip(`${name} (skipped: ${reason})`, ...rest);

export const testIf = onlyIf(test);
export const describeIf = onlyIf(describe);

export const posixTest = testIf(!isWindows, 'it needs a POSIX shell, signals, links or file modes');
export const linuxTest = testIf(isLinux, "it needs Linux's /proc, abstract sockets or host processes");

/** macOS has LibreSSL under that name, and Windows nothing. */
export const hasOpenSsl = () => /^OpenSSL/.test(spawnSync('openssl', ['version']).stdout ?? '');

/** What `stat` shows for a file that was made with this mode. Windows has only a read-only flag. */
export const modeHere = (mode) => (isWindows ? 0o666 : mode);
