// Measures upstream and Coracle in turn, on the same disk: `npm run bench [-- ROUNDS [CHART [NODE...]]]`. Prints the
// medians as Markdown, and draws them into the file CHART. Coracle is also measured under each further Node executable.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { COMMAND, launchCoracle } from '../tools/launch.ts';
import { startUpstream } from '../tools/upstream/start.ts';
import { installDefinitions, readDefinitions } from './definitions.ts';
import { DIALECTS } from './dialects.ts';
import { residentMiB } from './processes.ts';
import { CREATES, IDLE_MEMORY, READY, report, type Samples } from './report.ts';
import { runWorkload } from './workload.ts';

const IDLE_MS = 2000;
const [, , rounds = '3', chart, ...otherNodes] = process.argv;
const definitions = readDefinitions();

type Server = { kubeconfig: string; readyMs: number; pids: number[]; stop(): Promise<void> };
type Start = (flags: string[]) => Promise<Server>;

async function round(start: Start, samples: Samples): Promise<void> {
  const note = (label: string, value: number): void => void samples.set(label, [...(samples.get(label) ?? []), value]);
  const memory = async (label: string, pids: number[]): Promise<void> =>
    note(label, await sleep(IDLE_MS).then(() => residentMiB(pids)));
  const on = async (flags: string[], work: (server: Server) => Promise<void>): Promise<void> => {
    const server = await start(flags);
    await sleep(IDLE_MS);
    await work(server).finally(() => server.stop());
  };

  await on([], async ({ readyMs, pids }) => {
    note(READY, readyMs);
    note(IDLE_MEMORY, residentMiB(pids));
  });
  for (const [name, dialect] of Object.entries(DIALECTS)) {
    await on(['--api-only'], async ({ kubeconfig, pids }) => {
      const rows = await runWorkload(kubeconfig, pids, dialect);
      for (const [row, { cpuMsEach }] of Object.entries(rows)) note(`${name}: ${row}`, cpuMsEach);
      if (name !== 'JSON') return;
      note(CREATES, rows['create pod']?.perSecond ?? 0);
      await memory('Memory after the workload (MiB)', pids);
    });
  }
  if (definitions.length === 0) return;
  await on(['--api-only'], async ({ kubeconfig, pids }) => {
    note(`Install ${definitions.length} CRDs (ms)`, await installDefinitions(kubeconfig, definitions));
    await memory('Memory after installing them (MiB)', pids);
  });
}

const upstream: Samples = new Map();
const coracles = [process.execPath, ...otherNodes].map((node) => ({
  name: `Node ${execFileSync(node, ['--version'], { encoding: 'utf8' }).trim().slice(1)}`,
  start: (flags: string[]) => launchCoracle(flags, COMMAND, node),
  samples: new Map() as Samples,
}));
// The first start on each version of Node compiles the bundle, and leaves its bytecode for the rest.
for (const { start } of coracles) await (await start([])).stop();

for (let count = 1; count <= Number(rounds); count++) {
  console.error(`round ${count} of ${rounds}`);
  await round(() => startUpstream(), upstream);
  for (const { start, samples } of coracles) await round(start, samples);
}

console.log(`${os.availableParallelism()} cores of ${os.cpus()[0]?.model}, median of ${rounds}\n`);
const svg = report(upstream, coracles);
if (chart) fs.writeFileSync(chart, svg);
