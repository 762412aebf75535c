// What each kind of work costs at its usual size and at ten times that: `npm run bench:scale [-- KIND]`.
import { setTimeout as sleep } from 'node:timers/promises';
import { type Launched, launchCoracle } from '../tools/launch.ts';
import { type Connection, connect } from '../tools/upstream/connection.ts';
import { DIALECTS, definitionOf } from './dialects.ts';
import { figure, printTable } from './figures.ts';
import POD from './pod.json' with { type: 'json' };
import { cpuMs, peakMiB, residentMiB } from './processes.ts';
import { measure, runWorkload } from './workload.ts';

const MAPS = '/api/v1/namespaces/default/configmaps';
const DEPLOYMENTS = '/apis/apps/v1/namespaces/default/deployments';
const PODS_PER_NODE = 30;

async function must(api: Connection, method: string, path: string, body?: unknown): Promise<Buffer> {
  const answer = await api.send(method, path, body);
  if (answer.status >= 300) throw new Error(`${method} ${path}: ${answer.status} ${answer.body.subarray(0, 300)}`);
  return answer.body;
}

/** Resolves to the CPU seconds that count, if not all of them do. */
type Work = (size: number, api: Connection, cluster: Launched) => Promise<number | undefined>;

const objects: Work = async (size, api, { pids }) => {
  await measure(pids, size, 32, (index) =>
    must(api, 'POST', MAPS, { metadata: { generateName: 'map-' }, data: { a: `${index}`.padEnd(500) } }),
  );
  for (let next = ''; next !== undefined; )
    next = JSON.parse(String(await must(api, 'GET', `${MAPS}?limit=500&continue=${next}`))).metadata.continue;
  return undefined;
};

const watchers: Work = async (size, _, { kubeconfig, pids }) =>
  (Object.values(await runWorkload(kubeconfig, pids, DIALECTS.JSON, size)).at(-1)?.cpuMsEach ?? 0) / 2;

const definitions: Work = async (size, api) => {
  for (let index = 0; index < size; index++) {
    const group = `g${index}.example.com`;
    await must(api, 'POST', '/apis/apiextensions.k8s.io/v1/customresourcedefinitions', definitionOf(POD, group));
    await must(api, 'POST', `/apis/${group}/v1/namespaces/default/pods`, {
      ...POD,
      apiVersion: `${group}/v1`,
      metadata: { name: 'a' },
    });
  }
  return undefined;
};

/** Another client writes all the while, and goes on for as long again as a node takes between heartbeats. */
const pods: Work = async (size, api, { pids }) => {
  const began: number = performance.now();
  const latencies: number[] = [];
  let end = Infinity;
  const writing = (async () => {
    for (; performance.now() < end; await sleep(50)) {
      const start = performance.now();
      await must(api, 'POST', MAPS, { metadata: { generateName: 'probe-' } });
      latencies.push(performance.now() - start);
    }
  })();
  for (let index = 0; index < size / 100; index++) {
    const labels = { app: `app-${index}` };
    const containers = [{ name: 'app', image: 'app:1', resources: { requests: { cpu: '10m', memory: '10Mi' } } }];
    const spec = {
      replicas: 100,
      selector: { matchLabels: labels },
      template: { metadata: { labels }, spec: { containers } },
    };
    await must(api, 'POST', DEPLOYMENTS, { metadata: { name: labels.app }, spec });
  }
  const isReady = ({ status }: { status: { readyReplicas?: number } }): boolean => status.readyReplicas === 100;
  while (!JSON.parse(String(await must(api, 'GET', DEPLOYMENTS))).items.every(isReady)) await sleep(500);
  const seconds = figure((performance.now() - began) / 1000);
  end = performance.now() + 10_000;
  await writing;
  const p99 = figure(latencies.sort((a, b) => a - b)[Math.floor(latencies.length * 0.99)] ?? 0);
  console.log(
    `${size} pods on ${size / PODS_PER_NODE} nodes were ready in ${seconds} s and at most ${figure(peakMiB(pids[0] ?? 0))} MiB; writes took ${p99} ms at p99\n`,
  );
  return undefined;
};

const KINDS: [name: string, usual: number, work: Work][] = [
  ['ConfigMaps', 10_000, objects],
  ['watchers', 100, watchers],
  ['CRDs', 50, definitions],
  ['pods', 3000, pods],
];

async function cost(work: Work, size: number): Promise<[seconds: number, mebibytes: number]> {
  const cluster = await launchCoracle(
    work === pods ? ['--nodes', `${size / PODS_PER_NODE}`] : work === watchers ? ['--api-only'] : [],
  );
  const api = connect(cluster.kubeconfig);
  const { pids } = cluster;
  try {
    const before = cpuMs(pids);
    return [(await work(size, api, cluster)) ?? (cpuMs(pids) - before) / 1000, residentMiB(pids)];
  } finally {
    api.close();
    await cluster.stop();
  }
}

const rows: string[][] = [];
for (const [name, usual, work] of KINDS.filter(([each]) => each === (process.argv[2] ?? each))) {
  const small = await cost(work, usual);
  const large = await cost(work, 10 * usual);
  const growth = (at: 0 | 1): string =>
    `${figure(small[at])} to ${figure(large[at])} (${(large[at] / small[at]).toFixed(1)}×)`;
  rows.push([`${usual.toLocaleString('en')} to ${(10 * usual).toLocaleString('en')} ${name}`, growth(0), growth(1)]);
}
printTable(['', 'CPU (s)', 'Memory (MiB)'], rows);
