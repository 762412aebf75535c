import { createHash } from 'node:crypto';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import type { Command } from 'commander';
import { writeAtomically } from '../../base/atomic-file.ts';
import { say, shellWord } from '../output.ts';

const MARK = '# Written by `coracle envtest`.';

/** By the name of each stand-in, what runs it. */
export const STAND_INS = {
  etcd: async (args: string[]) => (await import('./etcd.ts')).runEtcd(args),
  'kube-apiserver': async (args: string[]) => (await import('./kube-apiserver.ts')).runApiServer(args),
};

/** envtest asks for help only to see which flags are listed, so the shell answers that without starting Node. */
function script(name: string, command: string, controllers: string | undefined): string {
  const preset = controllers
    ? `[ -n "\${CORACLE_CONTROLLERS+set}" ] || export CORACLE_CONTROLLERS=${shellWord(controllers)}\n`
    : '';
  return `#!/bin/sh
${MARK}
case "$1" in -h | --help) echo "Coracle's stand-in for ${name}: see docs/operators.md in the coracle package."; exit 0 ;; esac
${preset}exec ${shellWord(process.execPath)} ${shellWord(command)} stand-in ${name} "$@"
`;
}

/** envtest runs kubectl from the same folder when a test asks for it. */
const KUBECTL = `#!/bin/sh
${MARK}
IFS=:
for folder in $PATH; do
  if [ -x "$folder/kubectl" ] && ! [ "$folder/kubectl" -ef "$0" ]; then exec "$folder/kubectl" "$@"; fi
done
echo 'coracle: kubectl is not on the PATH' >&2
exit 127
`;

function isOurs(file: string): boolean {
  const stat = fs.lstatSync(file, { throwIfNoEntry: false });
  return (
    !stat || (stat.isFile() && stat.size < 10_000 && fs.readFileSync(file, 'utf8').startsWith(`#!/bin/sh\n${MARK}`))
  );
}

async function writeStandIns({ dir, controllers }: { dir?: string; controllers?: string }): Promise<void> {
  if (process.platform === 'win32') throw new Error('the stand-ins are shell scripts, which Windows cannot run');
  if (controllers) (await import('../../cluster/workers.ts')).chooseParts(controllers.split(','));
  const command = fs.realpathSync(process.argv[1] ?? '');
  const scripts = Object.keys(STAND_INS).map((name) => [name, script(name, command, controllers)] as const);
  const cache = process.env.XDG_CACHE_HOME || path.join(os.homedir(), '.cache');
  const folder = path.resolve(
    dir ??
      path.join(cache, 'coracle', 'envtest', createHash('sha256').update(scripts.join()).digest('hex').slice(0, 12)),
  );

  const foreign = scripts.map(([name]) => path.join(folder, name)).find((file) => !isOurs(file));
  if (foreign) throw new Error(`${foreign} is another program, and would be lost; choose another folder`);
  fs.mkdirSync(folder, { recursive: true });
  for (const [name, text] of [...scripts, ['kubectl', KUBECTL] as const]) {
    if (isOurs(path.join(folder, name))) await writeAtomically(path.join(folder, name), text, { mode: 0o755 });
  }
  say(folder);
}

export function defineEnvtest(program: Command): void {
  program
    .command('envtest')
    .description("write stand-ins for envtest's etcd and kube-apiserver, and print their folder")
    .option('--dir <dir>', 'where to write them (default: under ~/.cache/coracle)')
    .option('--controllers <list>', 'controllers to run, such as "*" or "namespace-controller" (default: none)')
    .action(writeStandIns);
}
