import { existsSync } from 'node:fs';
import fs from 'node:fs/promises';
import path from 'node:path';
import type { User } from '../api/object.ts';
import { serviceAccountOf, serviceAccountUser } from '../auth/users.ts';
import { writeAtomically } from '../base/atomic-file.ts';
import { isObject, type JsonObject } from '../base/json.ts';
import { messageOf } from '../base/log.ts';
import { parseYaml } from '../codec/yaml.ts';
import { issueClientCertificate, type KeyPair } from '../pki/certificates.ts';
import type { KubeconfigUser } from './cluster.ts';
import { targetOf, unlessMissing } from './named-file.ts';

const NAME = 'coracle';
const MAX_BYTES = 2 ** 20;

/** A YAML string that no name can break out of, or turn into a number. */
const quoted = (text: string): string =>
  JSON.stringify(text).replace(/[^ -~]/gu, (char) => `\\U${char.codePointAt(0)?.toString(16).padStart(8, '0')}`);

/** With `userName`, the user and context get names of their own, so that kubeconfigs can be merged. */
export function kubeconfigText(
  url: string,
  caCert: string,
  user: KeyPair,
  userName?: string,
  namespace?: string,
): string {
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
${namespace ? `    namespace: ${quoted(namespace)}\n` : ''}`;
}

const isName = (name: unknown): boolean => typeof name === 'string' && /^[^\p{Cc}\p{Cs}]+$/u.test(name);

/** A kubeconfig with a new client certificate from `authority`. */
export function userKubeconfig(url: string, caCert: string, authority: KeyPair, who: KubeconfigUser): string {
  const { name: user, groups } = userOf(who);
  if (who.namespace !== undefined && typeof who.namespace !== 'string')
    throw new TypeError('the namespace must be text');
  return kubeconfigText(
    url,
    caCert,
    issueClientCertificate(authority, { commonName: user, organizations: groups }),
    user,
    who.namespace,
  );
}

const LISTS = ['clusters', 'users', 'contexts'] as const;

export type Kubeconfig = JsonObject & Partial<Record<(typeof LISTS)[number], JsonObject[]>>;

/** Throws unless all of the text is understood, since what is not would be lost when it is written again. */
export function parseKubeconfig(text: string): Kubeconfig {
  const documents = parseYaml(text).filter(({ value }) => value !== null && value !== undefined);
  const { value: config = { apiVersion: 'v1', kind: 'Config' }, repeatedKeys } = documents[0] ?? {};
  const isList = (list: unknown): boolean => Array.isArray(list) && list.every(isObject);
  if (
    !isObject(config) ||
    documents.length > 1 ||
    !(config.kind
      ? config.kind === 'Config'
      : Object.keys(config).length === 0 || LISTS.some((key) => key in config)) ||
    !LISTS.every((key) => isList(config[key] ?? []))
  )
    throw new Error('it is not a kubeconfig');
  if (repeatedKeys?.length) throw new Error('it has a key twice');
  return config;
}

/** Throws unless the file is absent, empty, or a cluster's own kubeconfig, which kubectl may have rewritten. */
async function checkReplaceable(file: string): Promise<void> {
  const stats = await fs.stat(file).catch(unlessMissing);
  if (!stats) return;
  if (!stats.isFile()) throw new Error('it is not a regular file');
  if (stats.size > MAX_BYTES) throw new Error("it is not a cluster's own, and would be lost");
  const text = await fs.readFile(file, 'utf8');
  // A power cut can leave zeros in place of what was written.
  if (!/[^\s\0]/.test(text)) return;
  const config = parseKubeconfig(text);
  const contexts = (config.contexts ?? []).map(({ context }) => (isObject(context) ? context : {}));
  const clusters = [...(config.clusters ?? []).map(({ name }) => name), ...contexts.map(({ cluster }) => cluster)];
  if (clusters.some((name) => name && name !== NAME))
    throw new Error('it describes other clusters, which would be lost');
  if (!config.clusters?.length) throw new Error("it is not a cluster's own, and would be lost");
  const isInDataDirectory = path.basename(file) === 'kubeconfig' && existsSync(path.join(file, '..', 'format.json'));
  const isOurs = ({ name }: JsonObject): boolean =>
    name === NAME || contexts.some(({ cluster, user }) => cluster === NAME && user === name);
  if (!isInDataDirectory && !(config.users ?? []).every(isOurs))
    throw new Error("it has other clusters' users, which would be lost");
}

const failure = (file: string, why: unknown): Error =>
  new Error(`cannot write the kubeconfig ${file}: ${messageOf(why)}`);

/** Throws what writing it would, before anything else has been made. */
export const checkKubeconfig = (file: string): Promise<void> =>
  checkReplaceable(file).catch((error) => Promise.reject(failure(file, error)));

/** Removes an earlier run's kubeconfig, so that the file's presence means that the cluster is ready. */
export async function clearKubeconfig(file: string): Promise<void> {
  try {
    await checkReplaceable(file);
    await fs.unlink(await targetOf(file));
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ENOENT') throw failure(file, error);
  }
}

export async function writeKubeconfig(file: string, text: string): Promise<void> {
  try {
    await fs.mkdir(path.dirname(file), { recursive: true, mode: 0o700 });
    await checkReplaceable(file);
    await writeAtomically(await targetOf(file), text);
  } catch (error) {
    throw failure(file, error);
  }
}

/** A ServiceAccount's user is in its groups too, as with a token. */
export function userOf({ user, groups = [] }: KubeconfigUser): User {
  if (!isName(user)) throw new TypeError('the user must be a name that is not empty and has no control characters');
  if (!Array.isArray(groups) || !groups.every(isName))
    throw new TypeError('the groups must be a list of names that are not empty and have no control characters');
  const account = serviceAccountOf(user);
  const implied = account ? serviceAccountUser(account.namespace, account.name).groups : [];
  return { name: user, groups: [...new Set([...groups, ...implied])] };
}
