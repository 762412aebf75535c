// One fixed, bounded workload for any API server on loopback. Every answer is checked.
import type { OutgoingHttpHeaders } from 'node:http2';
import { setTimeout as sleep } from 'node:timers/promises';
import { connect } from '../tools/upstream/connection.ts';
import POD from './pod.json' with { type: 'json' };
import { cpuMs } from './processes.ts';

export interface Row {
  perSecond: number;
  cpuMsEach: number;
  p99Ms: number;
}

const [PODS, WATCHERS, WATCHED_WRITES] = [1000, 100, 500];

/** `pids` are the server's processes. */
export async function runWorkload(kubeconfig: string, pids: number[]): Promise<Record<string, Row>> {
  const api = connect(kubeconfig);
  const must = async (method: string, path: string, body?: unknown, headers?: OutgoingHttpHeaders): Promise<Buffer> => {
    const answer = await api.send(method, path, body, headers);
    if (answer.status >= 300) throw new Error(`${method} ${path}: ${answer.status} ${answer.body.subarray(0, 300)}`);
    return answer.body;
  };
  const json = async (method: string, path: string, body?: unknown) =>
    JSON.parse((await must(method, path, body)).toString());

  const rows: Record<string, Row> = {};
  type Step = (index: number, worker: number) => Promise<unknown>;
  const measure = async (
    name: string,
    count: number,
    workers: number,
    step: Step,
    settle?: () => Promise<void>,
  ): Promise<void> => {
    const latencies: number[] = [];
    const [cpu, began] = [cpuMs(pids), performance.now()];
    let next = 0;
    const work = async (_: unknown, worker: number): Promise<void> => {
      for (let index = next++; index < count; index = next++) {
        const start = performance.now();
        await step(index, worker);
        latencies.push(performance.now() - start);
      }
    };
    await Promise.all(Array.from({ length: workers }, work));
    await settle?.();
    const p99Ms = latencies.sort((a, b) => a - b)[Math.floor(count * 0.99)] ?? 0;
    rows[name] = {
      perSecond: (count * 1000) / (performance.now() - began),
      cpuMsEach: (cpuMs(pids) - cpu) / count,
      p99Ms,
    };
  };

  const namespace = (await json('POST', '/api/v1/namespaces', { metadata: { generateName: 'load-' } })).metadata.name;
  await api.send('POST', `/api/v1/namespaces/${namespace}/serviceaccounts`, { metadata: { name: 'default' } });
  const pods = `/api/v1/namespaces/${namespace}/pods`;
  const leases = `/apis/coordination.k8s.io/v1/namespaces/${namespace}/leases`;

  await measure('create pod', PODS, 32, (index) =>
    must('POST', pods, { ...POD, metadata: { ...POD.metadata, name: `pod-${index}` } }),
  );
  await measure('get pod', 3 * PODS, 32, (index) => must('GET', `${pods}/pod-${index % PODS}`));
  const listed = (await json('GET', pods)).items.length;
  if (listed !== PODS) throw new Error(`listed ${listed} of ${PODS} pods`);
  await measure('list 1,000 pods', 20, 2, () => must('GET', pods));

  const template = { metadata: POD.metadata, spec: { ...POD.spec, schedulingGates: undefined } };
  await measure('apply deployment', 600, 32, (index, worker) => {
    const metadata = { name: `app-${worker}`, annotations: { round: `${index}` } };
    const spec = { replicas: 0, selector: { matchLabels: POD.metadata.labels }, template };
    const path = `/apis/apps/v1/namespaces/${namespace}/deployments/${metadata.name}?fieldManager=load`;
    return must(
      'PATCH',
      path,
      { apiVersion: 'apps/v1', kind: 'Deployment', metadata, spec },
      { 'content-type': 'application/apply-patch+yaml' },
    );
  });

  const newLease = (_: unknown, index: number) =>
    json('POST', leases, { metadata: { name: `lease-${index}` }, spec: { leaseTransitions: 0 } });
  const held = await Promise.all(Array.from({ length: 32 }, newLease));
  const renew: Step = async (_, worker) => {
    held[worker].spec.leaseTransitions += 1;
    held[worker] = await json('PUT', `${leases}/lease-${worker}`, held[worker]);
  };
  await measure('renew lease', 2000, 32, renew);

  const watching = connect(kubeconfig);
  const from = (await json('GET', leases)).metadata.resourceVersion;
  let events = 0;
  const count = (chunk: Buffer): void => {
    for (let at = chunk.indexOf(10); at >= 0; at = chunk.indexOf(10, at + 1)) events++;
  };
  const openWatch = (): Promise<unknown> =>
    new Promise((resolve, reject) =>
      watching
        .open('GET', `${leases}?watch=1&resourceVersion=${from}`)
        .on('response', resolve)
        .on('error', reject)
        .on('data', count),
    );
  await Promise.all(Array.from({ length: WATCHERS }, openWatch));
  await measure('write seen by 100 watchers', WATCHED_WRITES, 8, renew, async () => {
    const expected = WATCHERS * WATCHED_WRITES;
    for (const deadline = Date.now() + 30_000; events < expected && Date.now() < deadline; ) await sleep(2);
    if (events !== expected) throw new Error(`watchers saw ${events} of ${expected} events`);
  });
  watching.close();
  api.close();
  return rows;
}
