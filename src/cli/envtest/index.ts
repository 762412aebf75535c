import { createHash } from 'node:crypto';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { type Command, Option } from 'commander';
import { KUBERNETES_VERSION } from '../../api/version.ts';
import { complain, say } from '../output.ts';
import { runCommand } from '../run-command.ts';
import { type Scripts, scriptsFor, writeScripts } from './scripts.ts';

interface EnvtestFlags {
  dir?: string;
  binDir?: string;
  as?: string;
  controllers?: string;
}

function cacheFolder(scripts: Scripts): string {
  const cache = process.env.XDG_CACHE_HOME || path.join(os.homedir(), '.cache');
  return path.join(cache, 'coracle', 'envtest', createHash('sha256').update(scripts.join()).digest('hex').slice(0, 12));
}

/** Where `setup-envtest --bin-dir` and `DownloadBinaryAssets` look before they download. */
function storeFolder(binDir: string, version = KUBERNETES_VERSION): string {
  const [, exact] = /^v?(\d+\.\d+\.\d+)$/.exec(version) ?? [];
  if (!exact) throw new Error(`--as must be a whole version, such as ${KUBERNETES_VERSION.slice(1)}`);
  if (!`v${exact}`.startsWith(KUBERNETES_VERSION.replace(/\d+$/, '')))
    complain(`warning: the folder is named ${exact}, but the answers are those of ${KUBERNETES_VERSION}`);
  return path.join(binDir, 'k8s', `${exact}-${process.platform}-${process.arch === 'x64' ? 'amd64' : process.arch}`);
}

/** The variables for single executables win over KUBEBUILDER_ASSETS, which kubebuilder's Makefile overwrites. */
async function runOnStandIns(command: string[], folder: string): Promise<number> {
  const scratch = fs.mkdtempSync(path.join(os.tmpdir(), 'coracle-envtest-'));
  // A new path each time keeps `go test` from answering out of its cache.
  const assets = path.join(scratch, 'bin');
  const starts = path.join(scratch, 'starts');
  const failure = path.join(scratch, 'failure');
  try {
    fs.symlinkSync(folder, assets);
    fs.writeFileSync(starts, '');
    const code = await runCommand(command, {
      ...process.env,
      KUBEBUILDER_ASSETS: assets,
      TEST_ASSET_ETCD: path.join(assets, 'etcd'),
      TEST_ASSET_KUBE_APISERVER: path.join(assets, 'kube-apiserver'),
      CORACLE_ENVTEST_STARTS: starts,
      CORACLE_ENVTEST_FAILURE: failure,
    });
    const count = fs.statSync(starts).size;
    if (count) complain(`${count} API server${count > 1 ? 's' : ''} ran on Coracle`);
    if (fs.existsSync(failure)) complain(fs.readFileSync(failure, 'utf8'));
    else if (!count)
      complain('no API server ran on Coracle. For DownloadBinaryAssets, see docs/operators.md in the coracle package');
    return code || (count ? 0 : 1);
  } finally {
    fs.rmSync(scratch, { recursive: true, force: true });
  }
}

async function envtest(command: string[], { dir, binDir, as, controllers }: EnvtestFlags): Promise<void> {
  if (process.platform === 'win32') throw new Error('the stand-ins are shell scripts, which Windows cannot run');
  if (as && !binDir) throw new Error('--as needs --bin-dir');
  if (controllers) (await import('../../cluster/workers.ts')).chooseParts(controllers.split(','));
  const scripts = scriptsFor(controllers);
  const folder = path.resolve(binDir ? storeFolder(binDir, as) : (dir ?? cacheFolder(scripts)));
  await writeScripts(folder, scripts);
  if (command.length) process.exitCode = await runOnStandIns(command, folder);
  else say(folder);
}

export function defineEnvtest(program: Command): void {
  program
    .command('envtest')
    .description(
      "write stand-ins for envtest's etcd and kube-apiserver, and print their folder or run a command on them",
    )
    .usage('[options] [-- <command...>]')
    .argument('[command...]', 'such as "make test". It fails if no API server ran on Coracle')
    .option('--dir <dir>', 'where to write them (default: under ~/.cache/coracle)')
    .addOption(
      new Option('--bin-dir <dir>', "write them where setup-envtest's flag of that name would").conflicts('dir'),
    )
    .option(
      '--as <version>',
      `with --bin-dir: the version that the project asks for (default: ${KUBERNETES_VERSION.slice(1)})`,
    )
    .option('--controllers <list>', 'controllers to run, such as "*" or "namespace-controller" (default: none)')
    .action(envtest);
}
