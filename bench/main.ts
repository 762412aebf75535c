// Measures upstream and Coracle in turn, on the same disk: `npm run bench [-- ROUNDS]`. Prints the medians as Markdown.

import os from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { launchCoracle } from '../tools/launch.ts';
import { startUpstream } from '../tools/upstream/start.ts';
import { installDefinitions, readDefinitions } from './definitions.ts';
import { residentMiB } from './processes.ts';
import { type Row, runWorkload } from './workload.ts';

interface Sample {
  readyMs: number;
  idleMiB: number;
  loadedMiB: number;
  installMs: number;
  rows: Record<string, Row>;
}

type Start = () => Promise<{ kubeconfig: string; readyMs: number; pids: number[]; stop(): Promise<void> }>;

const IDLE_MS = 2000;

type Work = (kubeconfig: string, pids: number[]) => Promise<Partial<Sample>>;

async function sample(start: Start, work?: Work): Promise<Sample> {
  const { kubeconfig, readyMs, pids, stop } = await start();
  try {
    await sleep(IDLE_MS);
    const idleMiB = residentMiB(pids);
    const results = await work?.(kubeconfig, pids);
    await sleep(work ? IDLE_MS : 0);
    return { readyMs, idleMiB, loadedMiB: residentMiB(pids), rows: {}, installMs: 0, ...results };
  } finally {
    await stop();
  }
}

const definitions = readDefinitions();
const load: Work = async (kubeconfig, pids) => ({ rows: await runWorkload(kubeconfig, pids) });
const install: Work = async (kubeconfig) => ({ installMs: await installDefinitions(kubeconfig, definitions) });
const startApiOnly: Start = () => launchCoracle(['--api-only']);

const rounds = Number(process.argv[2] ?? 3);
const [upstream, whole, apiOnly, upstreamCrds, apiOnlyCrds]: [Sample[], Sample[], Sample[], Sample[], Sample[]] = [
  [],
  [],
  [],
  [],
  [],
];
for (let round = 1; round <= rounds; round++) {
  console.error(`round ${round} of ${rounds}`);
  upstream.push(await sample(startUpstream, load));
  whole.push(await sample(launchCoracle));
  apiOnly.push(await sample(startApiOnly, load));
  if (!definitions.length) continue;
  upstreamCrds.push(await sample(startUpstream, install));
  apiOnlyCrds.push(await sample(startApiOnly, install));
}

const median = (samples: Sample[], read: (sample: Sample) => number): number =>
  samples.map(read).sort((a, b) => a - b)[samples.length >> 1] ?? 0;
const figure = (value: number): string =>
  value >= 100 ? Math.round(value).toLocaleString('en') : value.toPrecision(value >= 1 ? 3 : 2);
const print = (...cells: string[]): void => console.log(`| ${cells.join(' | ')} |`);

function compare(label: string, ours: Sample[], read: (sample: Sample) => number, baseline = upstream): void {
  const [theirs, mine] = [median(baseline, read), median(ours, read)];
  print(label, figure(theirs), figure(mine), (theirs / mine).toFixed(1));
}

console.log(
  `${os.availableParallelism()} cores of ${os.cpus()[0]?.model}, Node ${process.versions.node}, median of ${rounds}\n`,
);
print('', 'Upstream', 'Coracle', 'Times less');
print('---', '---:', '---:', '---:');
compare('Launch to ready, whole cluster (ms)', whole, ({ readyMs }) => readyMs);
compare('Idle memory, whole cluster (MiB)', whole, ({ idleMiB }) => idleMiB);
compare('Memory after the workload (MiB)', apiOnly, ({ loadedMiB }) => loadedMiB);
const names = Object.keys(upstream[0]?.rows ?? {});
for (const name of names) compare(`CPU: ${name} (ms)`, apiOnly, ({ rows }) => rows[name]?.cpuMsEach ?? 0);
if (definitions.length) {
  compare(`Install ${definitions.length} CRDs (ms)`, apiOnlyCrds, ({ installMs }) => installMs, upstreamCrds);
  compare('Memory after installing them (MiB)', apiOnlyCrds, ({ loadedMiB }) => loadedMiB, upstreamCrds);
}

console.log();
print('', 'Upstream per second', 'Coracle per second', 'Upstream p99 (ms)', 'Coracle p99 (ms)');
print('---', '---:', '---:', '---:', '---:');
for (const name of names) {
  const both = (key: keyof Row): string[] =>
    [upstream, apiOnly].map((samples) => figure(median(samples, ({ rows }) => rows[name]?.[key] ?? 0)));
  print(name, ...both('perSecond'), ...both('p99Ms'));
}
