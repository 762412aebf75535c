import fs from 'node:fs';
import { messageOf, printable } from '../../base/log.ts';

const parent = process.ppid;

/** envtest discards what its executables say, and then reports only a timeout. The suite's own output is read. */
function tellParent(text: string): void {
  try {
    if (fs.fstatSync(2).rdev !== fs.statSync('/dev/null').rdev) return;
    fs.appendFileSync(process.platform === 'linux' ? `/proc/${parent}/fd/2` : '/dev/tty', `${printable(text)}\n`);
  } catch {
    // There is nobody to tell.
  }
}

const standIn =
  (name: string, load: () => Promise<(args: string[]) => Promise<void>>) =>
  async (args: string[]): Promise<void> => {
    try {
      await (await load())(args);
    } catch (error) {
      tellParent(`coracle: ${name}: ${messageOf(error)}`);
      const { CORACLE_ENVTEST_FAILURE: file } = process.env;
      if (file) await fs.promises.writeFile(file, `${name}: ${messageOf(error)}`).catch(() => {});
      throw error;
    }
  };

/** By the name of each stand-in, what runs it. */
export const STAND_INS = {
  etcd: standIn('etcd', async () => (await import('./etcd.ts')).runEtcd),
  'kube-apiserver': standIn('kube-apiserver', async () => (await import('./kube-apiserver.ts')).runApiServer),
};
