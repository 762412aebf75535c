import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { DEFAULT_VERSION, type KubernetesVersion, VERSIONS } from '../../src/api/version.ts';

/** The path of an upstream executable. All are installed from conda-forge on first use, into `K8S_REFERENCE` or beside it. */
export function upstreamBinary(name: string, release: KubernetesVersion = DEFAULT_VERSION): string {
  const cache = process.env.XDG_CACHE_HOME ?? path.join(os.homedir(), '.cache');
  const version = VERSIONS[release].slice(1);
  const home = process.env.K8S_REFERENCE ?? path.join(cache, 'k8s-reference');
  const prefix = release === DEFAULT_VERSION ? home : `${home}-${version}`;
  if (!fs.existsSync(path.join(prefix, 'bin', 'kube-apiserver'))) install(prefix, version);
  return path.join(prefix, 'bin', name);
}

function install(prefix: string, version: string): void {
  const packages = ['server', 'client', 'node'].map((part) => `kubernetes-${part}=${version}`);
  const args = ['create', '-y', '-q', '-p', prefix, '-c', 'conda-forge', ...packages, 'kubernetes-helm', 'etcd'];
  try {
    execFileSync('micromamba', args, { stdio: ['ignore', 2, 2] });
  } catch (cause) {
    const advice = `install micromamba, or put the executables of ${version} in ${path.join(prefix, 'bin')}`;
    throw new Error(`could not install upstream Kubernetes: ${advice}`, { cause });
  }
}
