import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';

const PACKAGES = [
  'kubernetes-server=1.34.3',
  'kubernetes-client=1.34.3',
  'kubernetes-node=1.34.3',
  'kubernetes-helm',
  'etcd',
];

/** The path of an upstream executable. All are installed from conda-forge on first use, into `K8S_REFERENCE`. */
export function upstreamBinary(name: string): string {
  const cache = process.env.XDG_CACHE_HOME ?? path.join(os.homedir(), '.cache');
  const prefix = process.env.K8S_REFERENCE ?? path.join(cache, 'k8s-reference');
  if (!fs.existsSync(path.join(prefix, 'bin', 'kube-apiserver'))) install(prefix);
  return path.join(prefix, 'bin', name);
}

function install(prefix: string): void {
  const args = ['create', '-y', '-q', '-p', prefix, '-c', 'conda-forge', ...PACKAGES];
  try {
    execFileSync('micromamba', args, { stdio: ['ignore', 2, 2] });
  } catch (cause) {
    const advice = 'install micromamba, or set K8S_REFERENCE to a folder whose bin/ has the 1.34 executables';
    throw new Error(`could not install upstream Kubernetes: ${advice}`, { cause });
  }
}
