// The library for a program in another language, in lines of JSON. Unlike HTTP, this gets through an outage, and the
// cluster ends with its input however that program dies.
//
//   in   { id, call, args }    { id, answer }                 { call: "stop" }
//   out  { id, value }         { id, error }    { id, ask }   { notes }, last of all
import { createInterface } from 'node:readline';
import { own, stringify } from '../../base/json.ts';
import { messageOf } from '../../base/log.ts';
import { checkOptions } from '../../cluster/check-options.ts';
import type { Cluster } from '../../cluster/cluster.ts';
import type { ClusterOptions } from '../../cluster/options.ts';
import { launch, optionsOf } from '../cluster-flags.ts';
import { interruption, untilAborted } from '../lifetime.ts';
import { divertOutput } from '../output.ts';
import { type Answer, type Calls, callsOf } from './calls.ts';

interface Message {
  id: number;
  call?: string;
  args?: never[];
  answer?: Answer;
}

const send = (message: object): Promise<unknown> =>
  new Promise((resolve) => process.stdout.write(`${stringify(message)}\n`, resolve));

async function start(config: string | null, given: ClusterOptions, ending: AbortSignal): Promise<Cluster> {
  const options = { ...optionsOf({ config: config ?? undefined }), ...given };
  checkOptions(options);
  if (options.auditLogPath === '-' || options.manifests?.includes('-'))
    throw new Error('the standard streams are in use, so auditLogPath and manifests must name files');
  // Controllers' retries are left to the explanation, as in `exec`.
  return launch(options, {}, ending, () => {});
}

export async function serve(): Promise<void> {
  const asked = new AbortController();
  const ending = AbortSignal.any([interruption(true), asked.signal]);
  const questions = new Map<number, (answer: Answer) => void>();
  let starting: Promise<Cluster> | undefined;
  let calls: Calls = {
    async start(_, config: string | null, options: ClusterOptions) {
      starting ??= start(config, options, ending);
      const cluster = await starting;
      calls = callsOf(cluster);
      return { url: cluster.url, kubeconfig: cluster.kubeconfig, kubeconfigPath: cluster.kubeconfigPath };
    },
  };

  async function hear({ id, call = '', args = [], answer }: Message): Promise<unknown> {
    if (call === 'stop') return asked.abort();
    if (answer) return questions.get(id)?.(answer);
    const ask = (question: unknown): Promise<Answer> =>
      new Promise((resolve) => {
        questions.set(id, resolve);
        void send({ id, ask: question });
      });
    try {
      const handle = own(calls, call);
      if (!handle) throw new Error(`there is no call ${call}: install the plugin of this version of Coracle`);
      return await send({ id, value: (await handle(ask, ...args)) ?? null });
    } catch (error) {
      return send({ id, error: messageOf(error) });
    } finally {
      questions.delete(id);
    }
  }

  createInterface(process.stdin)
    .on('line', (line) => {
      try {
        void hear(JSON.parse(line));
      } catch {
        // Half a line is what a program leaves that is killed as it writes.
        asked.abort();
      }
    })
    .on('close', () => asked.abort());
  await untilAborted(ending);

  const notes: string[] = [];
  divertOutput((_, text) => notes.push(text.trim()));
  await (await starting?.catch(() => undefined))?.stop();
  await send({ notes });
  // A wait that was given up on still has its timer.
  process.exit();
}
