// A user's project with the built package installed, and a terminal in it.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { onTestFinished } from 'vitest';
import { upstreamBinary } from '../../tools/upstream/binaries.ts';
import { run, scratchFolder } from '../harness/programs.ts';

/** Stands in for a Go suite, and says what one would find. */
const GO = `#!/bin/sh
test -x "$KUBEBUILDER_ASSETS/kube-apiserver" && test -x "$KUBEBUILDER_ASSETS/etcd" && echo "go: has its assets"
test "$USE_EXISTING_CLUSTER" = true && test -f "$KUBECONFIG" && echo "go: has a cluster"
exit 0
`;

function install(folder, programs) {
  const inside = (...steps) => path.join(folder, 'node_modules', ...steps);
  for (const name of ['package.json', 'config.schema.json', 'dist', 'python'])
    fs.cpSync(name, inside('coracle', name), { recursive: true });
  for (const name of ['vitest', '@kubernetes']) fs.symlinkSync(path.resolve('node_modules', name), inside(name));
  fs.mkdirSync(inside('.bin'));
  fs.symlinkSync('../coracle/dist/coracle.cjs', inside('.bin/coracle'));
  for (const name of ['tsx', 'vitest']) fs.symlinkSync(path.resolve('node_modules/.bin', name), inside('.bin', name));
  for (const name of programs) fs.symlinkSync(upstreamBinary(name), inside('.bin', name));
  fs.writeFileSync(inside('.bin/go'), GO, { mode: 0o755 });
}

/** `programs` are those of upstream's that it has on its PATH. */
export function userProject(programs) {
  const cwd = scratchFolder();
  fs.cpSync(path.join(import.meta.dirname, 'project'), cwd, { recursive: true });
  fs.cpSync('test/clients/chart', path.join(cwd, 'chart'), { recursive: true });
  fs.writeFileSync(path.join(cwd, 'package.json'), '{ "type": "module" }');
  install(cwd, programs);
  const env = {
    PATH: [path.join(cwd, 'node_modules/.bin'), path.dirname(process.execPath), '/usr/bin', '/bin'].join(':'),
    HOME: scratchFolder(),
    NO_COLOR: '1',
    npm_config_offline: 'true',
    npm_config_update_notifier: 'false',
  };
  onTestFinished(async () => {
    const { clusters } = JSON.parse((await run('coracle', ['ls', '--json'], { env })).stdout);
    for (const { name } of clusters.filter(({ pid }) => pid)) await run('coracle', ['down', name], { env });
  });

  /** Runs commands until one fails, and presses Ctrl-C whenever it is told to. */
  async function type(script) {
    // npx passes on the signal that ended its command.
    const preamble = `set -o pipefail; trap : INT; trap 'code=$?; [ $code = 130 ] || exit $code' ERR`;
    const shell = spawn('bash', ['-c', `${preamble}\n${script}\ntrue`], {
      cwd,
      env,
      detached: true,
      stdio: ['ignore', 'pipe', 'pipe'],
    });
    onTestFinished(() => void (shell.exitCode === null && process.kill(-shell.pid, 'SIGKILL')));
    let output = '';
    const hear = (chunk) => {
      output += chunk;
      if (String(chunk).includes('Press Ctrl-C')) process.kill(-shell.pid, 'SIGINT');
    };
    for (const stream of [shell.stdout, shell.stderr]) stream.on('data', hear);
    const [code] = await once(shell, 'close');
    return { code, output };
  }

  return { type, save: (name, text) => fs.writeFileSync(path.join(cwd, name), text) };
}
