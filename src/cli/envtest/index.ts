import { createHash } from 'node:crypto';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { type Command, Option } from 'commander';
import { DEFAULT_VERSION, type KubernetesVersion, VERSION_CHOICES, VERSIONS, versionNamed } from '../../api/version.ts';
import { GOARCH, GOOS, IS_WINDOWS } from '../../base/platform.ts';
import { complain, say } from '../output.ts';
import { runCommand } from '../run-command.ts';
import type { Scripts } from './script-texts.ts';
import { scriptsFor, writeScripts } from './scripts.ts';

interface EnvtestFlags {
  dir?: string;
  binDir?: string;
  as?: string;
  kubernetesVersion?: string;
  controllers?: string;
}

function cacheFolder(scripts: Scripts): string {
  const cache = process.env.XDG_CACHE_HOME || path.join(os.homedir(), '.cache');
  return path.join(cache, 'coracle', 'envtest', createHash('sha256').update(scripts.join()).digest('hex').slice(0, 12));
}

/** Where `setup-envtest --bin-dir` and `DownloadBinaryAssets` look before they download. */
function storeFolder(binDir: string, release: KubernetesVersion, version: string = VERSIONS[release]): string {
  const [, exact] = /^v?(\d+\.\d+\.\d+)$/.exec(version) ?? [];
  if (!exact) throw new Error(`--as must be a whole version, such as ${VERSIONS[release].slice(1)}`);
  if (versionNamed(exact) !== release)
    complain(`warning: the folder is named ${exact}, but the answers are those of ${VERSIONS[release]}`);
  return path.join(binDir, 'k8s', `${exact}-${GOOS}-${GOARCH}`);
}

/** The variables for single executables win over KUBEBUILDER_ASSETS, which kubebuilder's Makefile overwrites. */
async function runOnStandIns(command: string[], folder: string, scripts: Scripts): Promise<number> {
  const scratch = fs.mkdtempSync(path.join(os.tmpdir(), 'coracle-envtest-'));
  // A new path each time keeps `go test` from answering out of its cache.
  const assets = path.join(scratch, 'bin');
  const extension = IS_WINDOWS ? '.cmd' : '';
  const starts = path.join(scratch, 'starts');
  const failure = path.join(scratch, 'failure');
  try {
    // On Windows, few users may make a link.
    if (IS_WINDOWS) await writeScripts(assets, scripts);
    else fs.symlinkSync(folder, assets);
    fs.writeFileSync(starts, '');
    const code = await runCommand(command, {
      ...process.env,
      KUBEBUILDER_ASSETS: assets,
      TEST_ASSET_ETCD: path.join(assets, `etcd${extension}`),
      TEST_ASSET_KUBE_APISERVER: path.join(assets, `kube-apiserver${extension}`),
      CORACLE_ENVTEST_PID: String(process.pid),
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

async function envtest(command: string[], flags: EnvtestFlags): Promise<void> {
  const { dir, binDir, as, controllers, kubernetesVersion = versionNamed(as) ?? DEFAULT_VERSION } = flags;
  const release = versionNamed(kubernetesVersion);
  if (!release) throw new Error(`--kubernetes-version must be ${VERSION_CHOICES}`);
  if (as && !binDir) throw new Error('--as needs --bin-dir');
  if (controllers) (await import('../../cluster/workers.ts')).chooseParts(controllers.split(','));
  const scripts = scriptsFor(controllers, release);
  const folder = path.resolve(binDir ? storeFolder(binDir, release, as) : (dir ?? cacheFolder(scripts)));
  await writeScripts(folder, scripts);
  if (command.length) process.exitCode = await runOnStandIns(command, folder, scripts);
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
    .option('--kubernetes-version <version>', `${VERSION_CHOICES} (default: that of --as, or ${DEFAULT_VERSION})`)
    .option('--as <version>', 'with --bin-dir: the whole version that the project asks for, such as 1.33.0')
    .option('--controllers <list>', 'controllers to run, such as "*" or "namespace-controller" (default: none)')
    .action(envtest);
}
