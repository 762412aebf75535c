// How long a large Deployment takes to be made and bound, and what a cluster costs at rest: `npm run bench:rollout [-- ROUNDS [NODE...]]`.

import { setTimeout as sleep } from 'node:timers/promises';
import { readAccess } from '../src/client/http/access.ts';
import { remoteApi } from '../src/client/http/index.ts';
import { COMMAND, launchCoracle } from '../tools/launch.ts';
import { startUpstream } from '../tools/upstream/start.ts';
import { median } from './figures.ts';
import { cpuMs } from './processes.ts';

const NODES = 100;
const PODS = 3000;
const IDLE_MS = 60_000;
const [, , rounds = '3', ...otherNodes] = process.argv;

/** Seconds until the pods are bound, and until they are Ready. Upstream is given Nodes that no agent stands behind. */
async function rollOut(kubeconfig: string): Promise<[bound: number, ready: number]> {
  const stopper = new AbortController();
  const client = remoteApi(readAccess(kubeconfig), stopper.signal).clientFor('bench');
  const nodes = client.resource('v1', 'Node');
  const pods = client.resource('v1', 'Pod');
  const status = {
    capacity: { cpu: '32', memory: '256Gi', pods: '110' },
    conditions: [{ type: 'Ready', status: 'True' }],
  };
  const hasAgents = (await nodes.list()).items.length > 0;
  for (let index = 0; !hasAgents && index < NODES; index++) {
    const name = `bench-${index}`;
    await nodes.create({ metadata: { name, labels: { 'kubernetes.io/hostname': name } }, status });
  }
  while ((await nodes.list()).items.some(({ spec }) => spec.taints)) await sleep(200);
  while (!(await client.resource('v1', 'ServiceAccount').find({ name: 'default' }))) await sleep(200);

  const labels = { app: 'web' };
  const containers = [{ name: 'app', image: 'app:1', resources: { requests: { cpu: '100m', memory: '100Mi' } } }];
  const spec = {
    replicas: PODS,
    selector: { matchLabels: labels },
    template: { metadata: { labels }, spec: { containers } },
  };
  const began = performance.now();
  await client.resource('apps/v1', 'Deployment').create({ metadata: { name: 'web' }, spec });
  // Asked and not watched, since a watcher of every pod would take a good part of the machine.
  while ((await client.resource('apps/v1', 'ReplicaSet').list()).items[0]?.status.replicas !== PODS) await sleep(50);
  while ((await pods.list({ fieldSelector: 'spec.nodeName=', limit: 1 })).items.length > 0) await sleep(100);
  const bound = performance.now();
  while (hasAgents && (await client.resource('apps/v1', 'ReplicaSet').list()).items[0]?.status.readyReplicas !== PODS)
    await sleep(100);
  stopper.abort();
  return [(bound - began) / 1000, (performance.now() - began) / 1000];
}

async function mediansOf(
  start: () => Promise<{ kubeconfig: string; stop(): Promise<void> }>,
): Promise<[number, number]> {
  const times: [number, number][] = [];
  while (times.length < Number(rounds)) {
    const { kubeconfig, stop } = await start();
    times.push(await rollOut(kubeconfig).finally(stop));
  }
  return [median(times.map(([bound]) => bound)), median(times.map(([, ready]) => ready))];
}

async function idleShare(nodes: number): Promise<string> {
  const { pids, stop } = await launchCoracle(['--nodes', String(nodes)]);
  await sleep(IDLE_MS / 4);
  const before = cpuMs(pids);
  await sleep(IDLE_MS);
  const used = cpuMs(pids) - before;
  await stop();
  return `${((100 * used) / IDLE_MS).toFixed(2)}% of a core`;
}

const [theirs] = await mediansOf(() => startUpstream({ controllers: true }));
console.log(`${PODS} pods made and bound on ${NODES} nodes: upstream ${theirs.toFixed(1)} s`);
for (const node of [process.execPath, ...otherNodes]) {
  const [bound, ready] = await mediansOf(() => launchCoracle(['--nodes', String(NODES)], COMMAND, node));
  console.log(
    `Coracle on ${node}: ${bound.toFixed(1)} s, ${(theirs / bound).toFixed(1)} times sooner; Ready after ${ready.toFixed(1)} s`,
  );
}
const [one, many] = await Promise.all([idleShare(1), idleShare(1000)]);
console.log(`At rest: ${one} with one node, ${many} with 1,000`);
