import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { writeAtomically } from '../base/atomic-file.ts';
import { isObject, type JsonObject } from '../base/json.ts';
import { messageOf } from '../base/log.ts';
import { decodeText } from '../codec/text.ts';
import { formatYaml, parseYaml } from '../codec/yaml.ts';

const LISTS = ['clusters', 'users', 'contexts'] as const;

type Config = JsonObject & Partial<Record<(typeof LISTS)[number], JsonObject[]>>;

function configIn(text: string): Config {
  const [config = { apiVersion: 'v1', kind: 'Config' }, ...more] = parseYaml(text).flatMap(({ value }) => value ?? []);
  const isList = (list: unknown): boolean => Array.isArray(list) && list.every(isObject);
  if (!isObject(config) || more.length > 0 || !LISTS.every((key) => isList(config[key] ?? [])))
    throw new Error('it is not a kubeconfig');
  return config;
}

/** Adds a cluster to the kubeconfig that kubectl would use, as the current context. Resolves to that file and context. */
export async function mergeKubeconfig(text: string, cluster: string, user?: string): Promise<[string, string]> {
  const given =
    process.env.KUBECONFIG?.split(path.delimiter).find(Boolean) ?? path.join(os.homedir(), '.kube', 'config');
  try {
    const exists = fs.existsSync(given);
    const file = exists ? fs.realpathSync(given) : given;
    const [config, ours] = [configIn(exists ? decodeText(fs.readFileSync(file), { fatal: true }) : ''), configIn(text)];
    if (config.clusters?.length === 1 && config.clusters[0]?.name === 'coracle')
      throw new Error("it is a cluster's own, which is replaced at each start; unset KUBECONFIG");
    const name = user === undefined ? cluster : `${user}@${cluster}`;
    const entries = {
      clusters: { ...ours.clusters?.[0], name: cluster },
      users: { ...ours.users?.[0], name },
      contexts: { name, context: { cluster, user: name } },
    };
    for (const key of LISTS)
      config[key] = [...(config[key] ?? []).filter((each) => each.name !== entries[key].name), entries[key]];
    fs.mkdirSync(path.dirname(file), { recursive: true, mode: 0o700 });
    await writeAtomically(file, formatYaml({ ...config, 'current-context': name }), { durable: true });
    return [given, name];
  } catch (cause) {
    throw new Error(`cannot merge into ${given}: ${messageOf(cause)}`, { cause });
  }
}
