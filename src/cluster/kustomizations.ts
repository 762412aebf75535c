// Kustomize is the user's own, so that the objects are those that they would deploy.
import { execFile } from 'node:child_process';
import path from 'node:path';
import { promisify } from 'node:util';
import { messageOf } from '../base/log.ts';
import { isFolder } from './manifest-files.ts';
import { type Manifest, manifestsIn, type Warn } from './manifest-objects.ts';

const BUILDERS = [
  ['kustomize', 'build'],
  ['kubectl', 'kustomize'],
] as const;

async function build(folder: string, warn?: Warn, signal?: AbortSignal): Promise<Manifest[]> {
  // Kustomize would take anything else for the address of a repository.
  if (!isFolder(folder)) throw new Error(`${folder}: no such folder; -k takes one that has a kustomization.yaml`);
  for (const [program, verb] of BUILDERS) {
    const command = `${program} ${verb} ${folder}`;
    const options = { maxBuffer: Number.POSITIVE_INFINITY, signal };
    const output = await promisify(execFile)(program, [verb, path.resolve(folder)], options).catch((error) => {
      signal?.throwIfAborted();
      if (error.code !== 'ENOENT') throw new Error(`${command} failed: ${error.stderr?.trim() || messageOf(error)}`);
    });
    if (!output) continue;
    if (output.stderr.trim()) warn?.(`${command}: ${output.stderr}`);
    const manifests = manifestsIn({ label: `the output of ${command}`, text: output.stdout }, warn);
    if (!manifests.length) throw new Error(`${command} gave no objects`);
    return manifests;
  }
  throw new Error(`${folder}: a kustomization needs kustomize or kubectl, and neither is on the PATH`);
}

export async function buildKustomizations(
  folders: readonly string[],
  warn?: Warn,
  signal?: AbortSignal,
): Promise<Manifest[]> {
  const built: Manifest[][] = [];
  for (const folder of folders) built.push(await build(folder, warn, signal));
  return built.flat();
}
