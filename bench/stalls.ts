// What long work costs at some size and at ten times that, and how long others wait meanwhile:
// `npm run bench:stalls [-- [--scale FACTOR] WORD...]`. Words choose the rows that contain one.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { parseArgs } from 'node:util';
import type * as Library from '../src/cluster/index.ts';
import { figure, printTable } from './figures.ts';
import { startRemote, type Waits } from './stall-probe.ts';
import { SCENES, type Scene } from './stall-scenes.ts';

const { startCluster }: typeof Library = await import(new URL('../dist/index.js', import.meta.url).href);
const { values, positionals: words } = parseArgs({
  options: { scale: { type: 'string', default: '1' } },
  allowPositionals: true,
});

interface Cost extends Waits {
  cpuMs: number;
}

// The cluster is in this process, so that the CPU is all its own. Reading a large answer must not delay the probes.
const client = startRemote();
const prober = startRemote();

const isChosen = (name: string): boolean =>
  !words.length || words.some((word) => name.toLowerCase().includes(word.toLowerCase()));

async function costOf(work: () => Promise<unknown>): Promise<Cost> {
  const before = process.cpuUsage();
  const waits = await prober.probe(work);
  const { user, system } = process.cpuUsage(before);
  return { ...waits, cpuMs: (user + system) / 1000 };
}

async function play(scene: Scene, size: number): Promise<Map<string, Cost>> {
  const { prepare, rows } = scene;
  const options = typeof scene.options === 'function' ? scene.options(size) : scene.options;
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'coracle-stalls-'));
  const cluster = await startCluster({ ...options, dataDir: options.store === 'disk' ? folder : undefined });
  try {
    const stage = { cluster, size, folder, send: client.send };
    await Promise.all([client, prober].map((remote) => remote.connect(cluster.kubeconfig)));
    await prepare?.(stage);
    const costs = new Map<string, Cost>();
    for (const [name, work] of Object.entries(rows)) {
      if (!isChosen(name)) continue;
      globalThis.gc?.();
      costs.set(name, await costOf(() => work(stage)));
    }
    return costs;
  } finally {
    await cluster.stop();
    fs.rmSync(folder, { recursive: true, force: true });
  }
}

const table: string[][] = [];
try {
  for (const scene of SCENES.filter(({ rows }) => Object.keys(rows).some(isChosen))) {
    const size = Math.ceil(scene.size * Number(values.scale));
    const smalls = await play(scene, size);
    for (const [name, large] of await play(scene, 10 * size)) {
      const small = smalls.get(name) as Cost;
      table.push([
        name,
        `${size.toLocaleString('en')} to ${(10 * size).toLocaleString('en')} ${scene.unit}`,
        `${figure(small.cpuMs)} to ${figure(large.cpuMs)} (${(large.cpuMs / small.cpuMs).toFixed(1)}×)`,
        figure(Math.max(small.livez, large.livez)),
        figure(Math.max(small.lease, large.lease)),
      ]);
    }
  }
} finally {
  client.close();
  prober.close();
}
printTable(['', 'Size', 'CPU (ms)', 'Longest `/livez` (ms)', 'Longest renewal (ms)'], table);
