import fs from 'node:fs';
import path from 'node:path';
import { isObject } from '../base/json.ts';
import { messageOf } from '../base/log.ts';
import { type CheckSettings, checkAgainst, SETTING_RULES } from '../check/options.ts';
import { checkEachOption } from '../cluster/check-options.ts';
import type { ClusterOptions } from '../cluster/options.ts';
import { decodeText } from '../codec/text.ts';
import { parseYaml } from '../codec/yaml.ts';

const PATHS = [
  'dataDir',
  'kubeconfig',
  'tokenAuthFile',
  'auditPolicyFile',
  'auditLogPath',
  'etcdCafile',
  'etcdCertfile',
  'etcdKeyfile',
] as const;

/** The library's options, in YAML or JSON. The paths in it are relative to its folder. */
export function readConfigFile(file: string): ClusterOptions & { check: CheckSettings } {
  try {
    const documents = parseYaml(decodeText(fs.readFileSync(file), { fatal: true })).filter(
      ({ value }) => value !== null,
    );
    const [{ value = {} } = {}, ...others] = documents;
    if (!isObject(value) || others.length) throw new Error('it must hold one mapping of options');
    // A key with nothing after it is null in YAML.
    const { check = {}, ...options }: ClusterOptions & { check?: CheckSettings } = Object.fromEntries(
      Object.entries(value).filter(([key, each]) => each !== null && key !== '$schema'),
    );
    checkEachOption(options);
    if (!isObject(check)) throw new Error('check must be a mapping of options');
    checkAgainst(SETTING_RULES, check, (option) => `check.${option}`);
    const resolve = (name: string): string => (name === '-' ? name : path.resolve(path.dirname(file), name));
    for (const key of PATHS) options[key] &&= resolve(options[key]);
    if (typeof options.from === 'string') options.from = resolve(options.from);
    return {
      ...options,
      check: { ...check, steps: (check as CheckSettings).steps?.map(resolve) },
      manifests: options.manifests?.map(resolve),
      kustomizations: options.kustomizations?.map(resolve),
    };
  } catch (error) {
    throw new Error(`cannot use the config file ${file}: ${messageOf(error)}`);
  }
}
