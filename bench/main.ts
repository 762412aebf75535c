// Measures upstream and Coracle in turn, on the same disk: `npm run bench [-- ROUNDS [CHART]]`. Prints the medians as
// Markdown, and draws them into the file CHART.
import fs from 'node:fs';
import os from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { launchCoracle } from '../tools/launch.ts';
import { startUpstream } from '../tools/upstream/start.ts';
import { chartOf } from './chart.ts';
import { installDefinitions, readDefinitions } from './definitions.ts';
import { DIALECTS } from './dialects.ts';
import { figure, median, printTable } from './figures.ts';
import { residentMiB } from './processes.ts';
import { runWorkload } from './workload.ts';

const IDLE_MS = 2000;
const rounds = Number(process.argv[2] ?? 3);
const chart = process.argv[3];
const definitions = readDefinitions();

type Side = 0 | 1;
type Server = { kubeconfig: string; readyMs: number; pids: number[]; stop(): Promise<void> };

/** By label, upstream's figures and ours. */
const samples = new Map<string, [number[], number[]]>();
function note(side: Side, label: string, value: number): void {
  samples
    .set(label, samples.get(label) ?? [[], []])
    .get(label)
    ?.[side].push(value);
}

async function on(side: Side, flags: string[], work: (server: Server) => Promise<void>): Promise<void> {
  const server = await (side ? launchCoracle(flags) : startUpstream());
  await sleep(IDLE_MS);
  await work(server).finally(() => server.stop());
}

async function round(side: Side): Promise<void> {
  const memory = async (label: string, pids: number[]): Promise<void> =>
    note(side, label, await sleep(IDLE_MS).then(() => residentMiB(pids)));
  await on(side, [], async ({ readyMs, pids }) => {
    note(side, 'Launch to ready, whole cluster (ms)', readyMs);
    note(side, 'Idle memory, whole cluster (MiB)', residentMiB(pids));
  });
  for (const [name, dialect] of Object.entries(DIALECTS)) {
    await on(side, ['--api-only'], async ({ kubeconfig, pids }) => {
      for (const [row, { cpuMsEach }] of Object.entries(await runWorkload(kubeconfig, pids, dialect)))
        note(side, `${name}: ${row}`, cpuMsEach);
      if (name === 'JSON') await memory('Memory after the workload (MiB)', pids);
    });
  }
  if (definitions.length === 0) return;
  await on(side, ['--api-only'], async ({ kubeconfig, pids }) => {
    note(side, `Install ${definitions.length} CRDs (ms)`, await installDefinitions(kubeconfig, definitions));
    await memory('Memory after installing them (MiB)', pids);
  });
}

for (let count = 1; count <= rounds; count++) {
  console.error(`round ${count} of ${rounds}`);
  await round(0);
  await round(1);
}

const results = [...samples].map(([label, sides]) => {
  const [theirs = 0, ours = 0] = sides.map(median);
  return { label, theirs, ours, ratio: theirs / ours };
});
const general = results.filter(({ label }) => !label.includes(': '));
const byDialect = Object.keys(DIALECTS).map((name) => results.filter(({ label }) => label.startsWith(`${name}: `)));
const [inJson = []] = byDialect;
const operations = inJson.map(({ label }) => label.replace('JSON: ', ''));

console.log(
  `${os.availableParallelism()} cores of ${os.cpus()[0]?.model}, Node ${process.versions.node}, median of ${rounds}\n`,
);
printTable(
  ['', 'Upstream', 'Coracle', 'Times less'],
  general.map(({ label, theirs, ours, ratio }) => [label, figure(theirs), figure(ours), ratio.toFixed(1)]),
);
printTable(
  ['CPU (ms): upstream / Coracle = times less', ...Object.keys(DIALECTS)],
  [
    ...operations.map((operation, index) => [
      operation,
      ...byDialect
        .flatMap((rows) => rows[index] ?? [])
        .map(({ theirs, ours, ratio }) => `${figure(theirs)} / ${figure(ours)} = ${ratio.toFixed(1)}`),
    ]),
    [
      'Geometric mean',
      ...byDialect.map((rows) => (rows.reduce((all, { ratio }) => all * ratio, 1) ** (1 / rows.length)).toFixed(1)),
    ],
  ],
);
const bars = [
  ...general.map(({ label, ratio }) => ({ label: label.replace(/ \(.*/, ''), ratio })),
  ...inJson.map(({ label, ratio }) => ({ label: label.replace('JSON', 'CPU'), ratio })),
];
if (chart) fs.writeFileSync(chart, chartOf(bars));
