import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { writeAtomically } from '../base/atomic-file.ts';
import { isObject, type JsonObject } from '../base/json.ts';
import { messageOf } from '../base/log.ts';
import { parseKubeconfig } from '../cluster/kubeconfig.ts';
import { targetOf } from '../cluster/named-file.ts';
import { decodeText } from '../codec/text.ts';
import { formatYaml } from '../codec/yaml.ts';

const LOCK_WAIT_MS = 5000;

/** Takes the lock file that kubectl takes, so that neither loses what the other writes. */
async function lock(file: string): Promise<() => void> {
  const name = `${file}.lock`;
  for (const deadline = Date.now() + LOCK_WAIT_MS; ; await sleep(50)) {
    try {
      fs.writeFileSync(name, '', { flag: 'wx' });
      return () => fs.rmSync(name, { force: true });
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw error;
      if (Date.now() > deadline) throw new Error(`another program is writing it; if none is, remove ${name}`);
    }
  }
}

async function merge(file: string, text: string, cluster: string, name: string): Promise<void> {
  const stats = fs.statSync(file, { throwIfNoEntry: false });
  if (stats && !stats.isFile()) throw new Error('it is not a regular file');
  const config = parseKubeconfig(stats ? decodeText(fs.readFileSync(file), { fatal: true }) : '');
  const ours = parseKubeconfig(text);
  if (config.clusters?.length === 1 && config.clusters[0]?.name === 'coracle')
    throw new Error("it is a cluster's own, which is replaced at each start; unset KUBECONFIG");
  const earlier = config.contexts?.find((each) => each.name === name)?.context;
  const put = (key: 'clusters' | 'users' | 'contexts', entry: JsonObject): void => {
    config[key] = [...(config[key] ?? []).filter((each) => each.name !== entry.name), entry];
  };
  put('clusters', { ...ours.clusters?.[0], name: cluster });
  put('users', { ...ours.users?.[0], name });
  const given = ours.contexts?.[0]?.context;
  put('contexts', {
    name,
    context: { ...(isObject(earlier) && earlier), ...(isObject(given) && given), cluster, user: name },
  });
  await writeAtomically(file, formatYaml({ ...config, 'current-context': name }), { durable: true });
}

/** Adds a cluster to the kubeconfig that kubectl would use, as the current context. Resolves to that file and context. */
export async function mergeKubeconfig(text: string, cluster: string, user?: string): Promise<[string, string]> {
  const given =
    process.env.KUBECONFIG?.split(path.delimiter).find(Boolean) ?? path.join(os.homedir(), '.kube', 'config');
  try {
    const name = user === undefined ? cluster : `${user}@${cluster}`;
    const file = await targetOf(given);
    fs.mkdirSync(path.dirname(file), { recursive: true, mode: 0o700 });
    const unlock = await lock(given);
    await merge(file, text, cluster, name).finally(unlock);
    return [given, name];
  } catch (cause) {
    throw new Error(`cannot merge into ${given}: ${messageOf(cause)}`, { cause });
  }
}
