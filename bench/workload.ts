// One fixed, bounded workload for any API server on loopback. Every answer is checked.
import type { OutgoingHttpHeaders } from 'node:http2';
import { setTimeout as sleep } from 'node:timers/promises';
import { connect } from '../tools/upstream/connection.ts';
import type { Dialect } from './dialects.ts';
import POD from './pod.json' with { type: 'json' };
import { cpuMs } from './processes.ts';

export interface Row {
  perSecond: number;
  cpuMsEach: number;
  p99Ms: number;
}

export type Step = (index: number, worker: number) => Promise<unknown>;

const PODS = 1000;
const WATCHED_WRITES = 500;
const LEASE = { apiVersion: 'coordination.k8s.io/v1', kind: 'Lease', metadata: {}, spec: { leaseTransitions: 0 } };
const DEPLOYMENT = {
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  spec: {
    replicas: 0,
    selector: { matchLabels: POD.metadata.labels },
    template: { metadata: POD.metadata, spec: { ...POD.spec, schedulingGates: undefined } },
  },
};

/** `pids` are the server's processes. */
export async function measure(
  pids: number[],
  count: number,
  workers: number,
  step: Step,
  settle?: () => Promise<void>,
): Promise<Row> {
  const latencies: number[] = [];
  const cpu = cpuMs(pids);
  const began = performance.now();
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
  return {
    perSecond: (count * 1000) / (performance.now() - began),
    cpuMsEach: (cpuMs(pids) - cpu) / count,
    p99Ms: latencies.sort((a, b) => a - b)[Math.floor(count * 0.99)] ?? 0,
  };
}

export async function runWorkload(
  kubeconfig: string,
  pids: number[],
  dialect: Dialect,
  watchers = 100,
): Promise<Record<string, Row>> {
  const api = connect(kubeconfig);
  const { encode, decode, mediaType: accept } = dialect;
  const must = async (method: string, path: string, body?: unknown, headers?: OutgoingHttpHeaders): Promise<Buffer> => {
    const answer = await api.send(method, path, body, { accept, 'content-type': accept, ...headers });
    if (answer.status >= 300) throw new Error(`${method} ${path}: ${answer.status} ${answer.body.subarray(0, 300)}`);
    return answer.body;
  };
  await api.send('POST', '/api/v1/namespaces', { metadata: { name: 'load' } });
  await api.send('POST', '/api/v1/namespaces/load/serviceaccounts', { metadata: { name: 'default' } });
  async function defined<T extends typeof LEASE | typeof DEPLOYMENT | typeof POD>(sample: T): Promise<[T, string]> {
    const apiVersion = await dialect.define(api, sample);
    const path = `/${apiVersion === 'v1' ? 'api' : 'apis'}/${apiVersion}/namespaces/load/${sample.kind.toLowerCase()}s`;
    return [{ ...sample, apiVersion }, path];
  }
  const [[pod, pods], [deployment, deployments], [lease, leases]] = await Promise.all([
    defined(POD),
    defined(DEPLOYMENT),
    defined(LEASE),
  ]);

  const rows: Record<string, Row> = {};
  const named = <T extends { metadata: object }>(object: T, name: string): T => ({
    ...object,
    metadata: { ...object.metadata, name },
  });
  rows['create pod'] = await measure(pids, PODS, 32, (index) => must('POST', pods, encode(named(pod, `pod-${index}`))));
  rows['get pod'] = await measure(pids, 3 * PODS, 32, (index) => must('GET', `${pods}/pod-${index % PODS}`));
  const listed = (decode(await must('GET', pods)) as { items: unknown[] }).items.length;
  if (listed !== PODS) throw new Error(`listed ${listed} of ${PODS} pods`);
  rows['list 1,000 pods'] = await measure(pids, 20, 2, () => must('GET', pods));

  // There is no apply in protobuf, so there only the answer is in that.
  rows['apply deployment'] = await measure(pids, 600, 32, (index, worker) => {
    const metadata = { name: `app-${worker}`, annotations: { round: `${index}` } };
    const headers = { 'content-type': 'application/apply-patch+yaml' };
    return must('PATCH', `${deployments}/${metadata.name}?fieldManager=load`, { ...deployment, metadata }, headers);
  });

  const held = await Promise.all(
    Array.from({ length: 32 }, async (_, index) =>
      decode(await must('POST', leases, encode(named(lease, `lease-${index}`)))),
    ),
  );
  const renew: Step = async (_, worker) => {
    const mine = held[worker] as typeof LEASE;
    mine.spec.leaseTransitions += 1;
    held[worker] = decode(await must('PUT', `${leases}/lease-${worker}`, encode(mine)));
  };
  rows['renew lease'] = await measure(pids, 2000, 32, renew);

  const from = JSON.parse(String((await api.send('GET', leases)).body)).metadata.resourceVersion;
  const watching = connect(kubeconfig);
  let events = 0;
  const openWatch = (): Promise<unknown> =>
    new Promise((resolve, reject) => {
      const count = dialect.counter();
      const stream = watching.open('GET', `${leases}?watch=1&resourceVersion=${from}`, { accept });
      stream.on('response', resolve).on('error', reject);
      stream.on('data', (chunk: Buffer) => {
        events += count(chunk);
      });
    });
  await Promise.all(Array.from({ length: watchers }, openWatch));
  rows[`write seen by ${watchers} watchers`] = await measure(pids, WATCHED_WRITES, 8, renew, async () => {
    const expected = watchers * WATCHED_WRITES;
    for (const deadline = Date.now() + 30_000; events < expected && Date.now() < deadline; ) await sleep(2);
    if (events !== expected) throw new Error(`watchers saw ${events} of ${expected} events`);
  });
  watching.close();
  api.close();
  return rows;
}
