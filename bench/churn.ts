// Pods, watches and connections come and go, and nothing may pile up: `npm run bench:churn [-- MINUTES]`.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type * as Library from '../src/cluster/index.ts';
import { connect } from '../tools/upstream/connection.ts';
import { figure, printTable } from './figures.ts';

const MINUTES = Number(process.argv[2] ?? 20);
const PERIODS = 10;
const PODS = 10;
const WATCHES = 20;
const ROUND_MS = 500;
const { startCluster }: typeof Library = await import(new URL('../dist/index.js', import.meta.url).href);
const dataDir = fs.mkdtempSync(path.join(os.tmpdir(), 'coracle-bench-'));
const cluster = await startCluster({ nodes: 5, dataDir });

/** As one test of a suite would, in a namespace of its own, which takes its Events with it. */
async function round(name: string): Promise<void> {
  const api = connect(cluster.kubeconfig);
  const metadata = { name, namespace: name };
  const labels = { app: name };
  await api.send('POST', '/api/v1/namespaces', { metadata: { name } });
  for (let count = 0; count < WATCHES; count++)
    api
      .open('GET', `/api/v1/namespaces/${name}/pods?watch=1`)
      .on('error', () => {})
      .resume();
  const template = { metadata: { labels }, spec: { containers: [{ name: 'app', image: `app:${name}` }] } };
  await api.send('POST', `/api/v1/namespaces/${name}/services`, {
    metadata,
    spec: { selector: labels, ports: [{ port: 80 }] },
  });
  await api.send('POST', `/apis/apps/v1/namespaces/${name}/deployments`, {
    metadata,
    spec: { replicas: PODS, selector: { matchLabels: labels }, template },
  });
  await cluster.waitFor({ apiVersion: 'apps/v1', kind: 'Deployment', ...metadata }, 'Available');
  await api.send('DELETE', `/api/v1/namespaces/${name}`);
  await cluster.waitFor({ apiVersion: 'v1', kind: 'Namespace', name }, 'deleted');
  api.close();
}

const sizeOf = (name: string): number => fs.statSync(path.join(dataDir, name), { throwIfNoEntry: false })?.size ?? 0;

const began: number = Date.now();
const rows: string[][] = [];
try {
  for (let period = 1, rounds = 0; period <= PERIODS; period++) {
    let largest = 0;
    while (Date.now() < began + (period * MINUTES * 60_000) / PERIODS) {
      await Promise.all([round(`round-${rounds++}`), sleep(ROUND_MS)]);
      largest = Math.max(
        largest,
        fs.readdirSync(dataDir).reduce((sum, name) => sum + sizeOf(name), 0),
      );
    }
    globalThis.gc?.();
    const { heapUsed, external } = process.memoryUsage();
    const row = [
      `${(period * MINUTES) / PERIODS}`,
      ...[rounds * PODS, (heapUsed + external) / 2 ** 20, largest / 2 ** 20].map(figure),
    ];
    console.error(row.join(' '));
    rows.push(row);
  }
} finally {
  await cluster.stop();
  fs.rmSync(dataDir, { recursive: true });
}
printTable(['Minute', 'Pods so far', 'Heap (MiB)', 'Data directory at its largest (MiB)'], rows);
