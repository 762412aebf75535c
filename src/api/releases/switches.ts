// The text of `--feature-gates` and `--runtime-config`, read as kube-apiserver reads it.
import { quote } from '../go-format.ts';

export type Switches = Readonly<Record<string, boolean>>;

const pairsIn = (flags: readonly string[]): [name: string, value?: string][] =>
  flags
    .flatMap((flag) => flag.split(','))
    .filter((setting) => setting.trim())
    .map((setting) => setting.split(/=(.*)/s, 2).map((part) => part.trim()) as [string, string?]);

function booleanIn(name: string, value: string): boolean {
  if (!/^(?:1|t|T|true|True|TRUE|0|f|F|false|False|FALSE)$/.test(value))
    throw new Error(
      `invalid value of ${name}=${value}, err: strconv.ParseBool: parsing ${quote(value)}: invalid syntax`,
    );
  return /^[1t]/i.test(value);
}

export function readFeatureGates(flags: readonly string[]): Switches {
  const prefixes = new Set<string | undefined>();
  const switches = pairsIn(flags).map(([spelled, value]) => {
    const [name = '', component] = spelled.split(/:(.*)/s, 2).reverse();
    if (component !== undefined && component !== 'kube') throw new Error(`component not registered: ${component}`);
    if (prefixes.add(component).size > 1)
      throw new Error('set kube feature gates with default empty prefix or kube: prefix consistently, do not mix use');
    if (value === undefined) throw new Error(`missing bool value for ${name}`);
    return [name, booleanIn(name, value)];
  });
  return Object.fromEntries(switches);
}

export const readRuntimeConfig = (flags: readonly string[]): Switches =>
  Object.fromEntries(pairsIn(flags).map(([key, value]) => [key, booleanIn(key, value || 'true')]));
