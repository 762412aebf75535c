import fs from 'node:fs/promises';
import path from 'node:path';
import { writeAtomically } from '../base/atomic-file.ts';
import { messageOf } from '../base/log.ts';
import { parseYaml } from '../codec/yaml.ts';
import { issueClientCertificate, type KeyPair } from '../pki/certificates.ts';
import type { KubeconfigUser } from './cluster.ts';

const NAME = 'coracle';

/** A YAML string that no name can break out of, or turn into a number. */
const quoted = (text: string): string =>
  JSON.stringify(text).replace(/[^ -~]/gu, (char) => `\\U${char.codePointAt(0)?.toString(16).padStart(8, '0')}`);

/** With `userName`, the user and context get names of their own, so that kubeconfigs can be merged. */
export function kubeconfigText(url: string, caCert: string, user: KeyPair, userName?: string): string {
  const entry = userName ? quoted(`${userName}@${NAME}`) : NAME;
  const base64 = (pem: string): string => Buffer.from(pem).toString('base64');
  return `apiVersion: v1
kind: Config
current-context: ${entry}
clusters:
- name: ${NAME}
  cluster:
    server: ${url}
    certificate-authority-data: ${base64(caCert)}
users:
- name: ${entry}
  user:
    client-certificate-data: ${base64(user.cert)}
    client-key-data: ${base64(user.key)}
contexts:
- name: ${entry}
  context:
    cluster: ${NAME}
    user: ${entry}
`;
}

const isName = (name: unknown): boolean => typeof name === 'string' && /^[^\p{Cc}\p{Cs}]+$/u.test(name);

/** A kubeconfig with a new client certificate from `authority`. */
export function userKubeconfig(
  url: string,
  caCert: string,
  authority: KeyPair,
  { user, groups = [] }: KubeconfigUser,
): string {
  if (!isName(user)) throw new TypeError('the user must be a name that is not empty and has no control characters');
  if (!Array.isArray(groups) || !groups.every(isName))
    throw new TypeError('the groups must be a list of names that are not empty and have no control characters');
  return kubeconfigText(
    url,
    caCert,
    issueClientCertificate(authority, { commonName: user, organizations: groups }),
    user,
  );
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
