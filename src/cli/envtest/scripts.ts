import fs from 'node:fs';
import path from 'node:path';
import { writeAtomically } from '../../base/atomic-file.ts';
import { shellWord } from '../output.ts';
import { STAND_INS } from './stand-ins.ts';

/** The name and text of each. */
export type Scripts = (readonly [string, string])[];

const MARK = '# Written by `coracle envtest`.';

/** envtest asks for help only to see which flags are listed, so the shell answers that without starting Node. */
function script(name: string, command: string, controllers: string | undefined, release: string): string {
  const preset = controllers
    ? `[ -n "\${CORACLE_CONTROLLERS+set}" ] || export CORACLE_CONTROLLERS=${shellWord(controllers)}\n`
    : '';
  const listed = name === 'etcd' ? ' echo "  --unsafe-no-fsync";' : '';
  return `#!/bin/sh
${MARK}
case "$1" in -h | --help) echo "Coracle's stand-in for ${name}: see docs/operators.md in the coracle package.";${listed} exit 0 ;; esac
${preset}export CORACLE_KUBERNETES_VERSION=${release}
exec ${shellWord(process.execPath)} ${shellWord(command)} stand-in ${name} "$@"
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

export function scriptsFor(controllers: string | undefined, release: string): Scripts {
  const command = fs.realpathSync(process.argv[1] ?? '');
  return Object.keys(STAND_INS).map((name) => [name, script(name, command, controllers, release)]);
}

export async function writeScripts(folder: string, scripts: Scripts): Promise<void> {
  const foreign = scripts.map(([name]) => path.join(folder, name)).find((file) => !isOurs(file));
  if (foreign) throw new Error(`${foreign} is another program, and would be lost; remove it, or choose another folder`);
  fs.mkdirSync(folder, { recursive: true });
  for (const [name, text] of [...scripts, ['kubectl', KUBECTL] as const]) {
    if (isOurs(path.join(folder, name))) await writeAtomically(path.join(folder, name), text, { mode: 0o755 });
  }
}
