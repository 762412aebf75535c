import fs from 'node:fs';
import { type Command, Option } from 'commander';
import { isObject, stringify } from '../base/json.ts';
import { messageOf } from '../base/log.ts';
import type { HttpRequest } from '../client/http/transport.ts';
import { decodeText } from '../codec/text.ts';
import { parseYaml } from '../codec/yaml.ts';
import { ANNOTATIONS, readRules, type SimulationRule } from '../runtime/simulated/outcome.ts';
import { type TargetFlags, withTargetFlags } from './flags.ts';
import { say, sayJson } from './output.ts';

type Flags = TargetFlags & SimulationRule & { filename?: string; replace?: boolean; clear?: boolean; json?: boolean };

const path = '/coracle/v1/simulate';

/** A list of rules, or a config file that has one. */
function rulesIn(file: string): unknown[] {
  try {
    const text = decodeText(fs.readFileSync(file === '-' ? 0 : file), { fatal: true });
    const [first, ...others] = parseYaml(text).filter(({ value }) => value !== null);
    if (others.length) throw new Error('it must hold one document');
    const rules = isObject(first?.value) ? first.value.simulate : first?.value;
    readRules(rules);
    return rules as unknown[];
  } catch (error) {
    throw new Error(`cannot use the rules in ${file === '-' ? 'standard input' : file}: ${messageOf(error)}`);
  }
}

function requestFor({ kubeconfig, name, json, filename, replace, clear, ...rule }: Flags): HttpRequest {
  const hasRule = Object.keys(rule).length > 0;
  if (hasRule) readRules([rule]);
  if (rule.exitCode !== undefined) rule.exitCode = Number(rule.exitCode);
  if (!hasRule && filename === undefined) {
    if (replace) throw new Error('--replace needs a rule or -f; --clear removes every rule');
    return clear ? { method: 'PUT', path, body: { rules: [] } } : { method: 'GET', path };
  }
  if (clear) throw new Error('--clear takes no rule; --replace puts new ones in place of the old');
  const rules = [...(filename === undefined ? [] : rulesIn(filename)), ...(hasRule ? [rule] : [])];
  return { method: replace ? 'PUT' : 'POST', path, body: { rules } };
}

async function simulate(flags: Flags): Promise<void> {
  const request = requestFor(flags);
  const { rules } = await (await import('./kube-access.ts')).call<{ rules: SimulationRule[] }>(flags, request);
  if (flags.json) sayJson({ rules }, 0);
  else say(...(rules.length ? rules.map((rule) => `- ${stringify(rule)}`) : ['There are no rules.']));
}

export function defineSimulate(program: Command): void {
  const command = withTargetFlags(program.command('simulate'))
    .description('add a rule for what simulated pods do, running ones too, and show the rules')
    .option('--image <image>', 'only for containers with this image')
    .option('-l, --selector <selector>', 'only for pods with these labels');
  for (const name of ANNOTATIONS.keys()) command.option(`--${name} <value>`, `as the annotation coracle/${name}`);
  command
    .option('-f, --filename <file>', 'add the rules of a YAML list or a config file, or - for standard input')
    .option('--replace', 'remove the rules that there were')
    .addOption(new Option('--clear', 'remove every rule').conflicts('replace'))
    .option('--json', 'print JSON')
    .action(simulate);
}
