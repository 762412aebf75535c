import fs from 'node:fs/promises';
import path from 'node:path';
import { writeAtomically } from '../base/atomic-file.ts';
import { messageOf } from '../base/log.ts';
import { parseYaml } from '../codec/yaml.ts';
import type { KeyPair } from '../pki/certificates.ts';

const NAME = 'coracle';

export function kubeconfigText(url: string, caCert: string, user: KeyPair): string {
  const base64 = (pem: string): string => Buffer.from(pem).toString('base64');
  return `apiVersion: v1
kind: Config
current-context: ${NAME}
clusters:
- name: ${NAME}
  cluster:
    server: ${url}
    certificate-authority-data: ${base64(caCert)}
users:
- name: ${NAME}
  user:
    client-certificate-data: ${base64(user.cert)}
    client-key-data: ${base64(user.key)}
contexts:
- name: ${NAME}
  context:
    cluster: ${NAME}
    user: ${NAME}
`;
}

function holdsOtherClusters(text: string): boolean {
  try {
    const { clusters } = (parseYaml(text)[0]?.value ?? {}) as { clusters: { name: string }[] };
    return clusters.some(({ name }) => name !== NAME);
  } catch {
    return false;
  }
}

const failure = (file: string, why: unknown): Error =>
  new Error(`cannot write the kubeconfig ${file}: ${messageOf(why)}`);

/** Removes an earlier run's kubeconfig, so that the file's presence means that the cluster is ready. */
export async function clearKubeconfig(file: string): Promise<void> {
  try {
    if (!(await fs.stat(file)).isFile()) throw new Error('it is not a regular file');
    if (holdsOtherClusters(await fs.readFile(file, 'utf8')))
      throw new Error('it describes other clusters, which would be lost');
    await fs.unlink(file);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ENOENT') throw failure(file, error);
  }
}

export async function writeKubeconfig(file: string, text: string): Promise<void> {
  try {
    await fs.mkdir(path.dirname(file), { recursive: true, mode: 0o700 });
    await writeAtomically(file, text);
  } catch (error) {
    throw failure(file, error);
  }
}
