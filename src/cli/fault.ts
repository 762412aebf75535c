import type { Command } from 'commander';
import { FAULT_FIELDS, type Fault, readFault } from '../api/fault.ts';
import type { HttpRequest } from '../client/http/transport.ts';
import { type TargetFlags, withTargetFlags } from './flags.ts';
import { columns, say } from './output.ts';

const PATH = '/coracle/v1/faults';
const NUMBERS = ['code', 'probability', 'seed', 'times'];
const SUMMARIES: Record<Fault['type'], string> = {
  stall: 'hold up every read and write, leases included, as a stalled etcd does',
  outage: 'drop every connection, and refuse new ones',
  latency: 'delay requests',
  error: 'refuse requests',
  'lost-reply': 'let writes commit, and answer them with a timeout',
  'lag-watches': "delay watches' events",
  'drop-watches': 'end the open watches',
  'expire-watches': 'end the open watches with 410, so that their clients list again',
  'lose-node': 'silence a node',
  'kill-container': 'kill a container',
};
const HELP: Record<string, string> = {
  after: 'how long to wait before it begins',
  for: 'how long it lasts (default: 1m)',
  delay: 'by how long',
  code: '409, 429 or 500',
  user: 'only for this user',
  verb: 'only for this verb, such as update',
  resource: 'only for this resource, such as pods or deployments.apps/status',
  namespace: 'in this namespace',
  probability: 'the share of matching requests to hit, from 0 to 1',
  seed: 'decides which are hit (default: 1)',
  times: 'end after this many hits',
  node: "the node's name",
  pod: "the pod's name",
  container: 'the container, if the pod has several',
};

interface Flags extends TargetFlags {
  json?: boolean;
}

async function ask<T>(target: Flags, request: HttpRequest): Promise<T> {
  return (await import('./kube-access.ts')).call<T>(target, request);
}

function show({ json }: Flags, faults: Fault[]): void {
  const rows = faults.map(({ id, type, state, hits, ...rest }) => [
    id,
    type,
    state,
    String(hits),
    Object.entries(rest)
      .map((pair) => pair.join('='))
      .join(' '),
  ]);
  if (json) say(JSON.stringify({ faults }));
  else
    say(
      ...(rows.length > 0 ? columns([['ID', 'TYPE', 'STATE', 'HITS', 'DETAILS'], ...rows]) : ['No faults are staged.']),
    );
}

export function defineFault(program: Command): void {
  const fault = program.command('fault').description('stage a failure in a running cluster');
  const command = (usage: string, description: string): Command =>
    withTargetFlags(fault.command(usage).description(description)).option('--json', 'print JSON');
  for (const [type, fields] of Object.entries(FAULT_FIELDS)) {
    const staging = command(type, SUMMARIES[type as Fault['type']]);
    for (const name of [...fields, 'after'].map((field) => field.replace('!', '')))
      staging.option(`--${name} <value>`, HELP[name] ?? '', (text): unknown =>
        NUMBERS.includes(name) ? Number(text) : text,
      );
    staging.action(async ({ kubeconfig, name, json, ...given }: Flags) =>
      show({ json }, [
        await ask<Fault>({ kubeconfig, name }, { method: 'POST', path: PATH, body: readFault({ type, ...given }) }),
      ]),
    );
  }
  const listing = async (flags: Flags, request: HttpRequest): Promise<void> =>
    show(flags, (await ask<{ faults: Fault[] }>(flags, request)).faults);
  command('list', 'show the faults that have been staged').action((flags) =>
    listing(flags, { method: 'GET', path: PATH }),
  );
  command('clear [id]', 'end and forget one fault, or all').action((id, flags) =>
    listing(flags, { method: 'DELETE', path: id ? `${PATH}/${encodeURIComponent(id)}` : PATH }),
  );
}
