// Random changes, pod deletions and restarts of the whole cluster, with the bounds checked after every write to a pod.
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { assembleCluster } from '../../src/cluster/assemble.ts';
import { isPodActive, isPodReady } from '../../src/rules/pod-status.ts';
import { scratchFolder } from '../harness/programs.ts';
import { job, scripted, workload } from '../harness/workloads.ts';

const NODES = 3;
const version = (app, n) => scripted(app, { 'ready-after': '20ms', log: `version ${n}` });
const KINDS = {
  web: ['Deployment', { replicas: 4, strategy: { rollingUpdate: { maxSurge: 1, maxUnavailable: 1 } } }],
  db: ['StatefulSet', { replicas: 3 }],
  agent: ['DaemonSet', {}],
};

class Model {
  errors = [];
  /** The pods by uid, as the watch has shown them. */
  pods = new Map();
  /** The pods that the test deleted, whose loss no controller answers for. */
  killed = new Set();
  /** The sizes that the Deployment has had since it was last at rest. */
  sizes = [4];
  jobs = 0;

  constructor(dataDir) {
    this.dataDir = dataDir;
  }

  async start() {
    const log = { info() {}, warning() {}, error: (error, message) => this.errors.push(`${message}: ${error?.stack}`) };
    this.cluster = await assembleCluster({ dataDir: this.dataDir, nodes: NODES, freeze: true, log });
    this.stopper = new AbortController();
    const pods = this.api('Pod', 'v1');
    const { items, metadata } = await pods.list();
    this.pods = new Map(items.map((pod) => [pod.metadata.uid, pod]));
    this.watching = (async () => {
      for await (const event of pods.watch({ resourceVersion: metadata.resourceVersion, signal: this.stopper.signal }))
        this.see(event);
    })();
  }

  async stop() {
    this.stopper.abort();
    await this.watching;
    await this.cluster.stop();
  }

  api = (kind, apiVersion = 'apps/v1') => this.cluster.client.resource(apiVersion, kind);
  active = (app) => [...this.pods.values()].filter((pod) => pod.metadata.labels.app === app && isPodActive(pod));

  see({ type, object: pod }) {
    const old = this.pods.get(pod.metadata.uid);
    if (type === 'DELETED') this.pods.delete(pod.metadata.uid);
    else this.pods.set(pod.metadata.uid, pod);
    const { app } = pod.metadata.labels;
    const active = this.active(app);
    const breach = (what) => this.errors.push(`${app}: ${what}, after ${type} ${pod.metadata.name}`);
    // A pod that the test deletes leaves its ReplicaSet's status, which the Deployment goes by, stale for a moment.
    const wasTakenDown = old && isPodActive(old) && isPodReady(old) && !isPodActive(pod) && this.killed.size === 0;
    const least = { web: Math.min(...this.sizes) - 1, agent: NODES - 1 }[app] ?? 0;
    if (wasTakenDown && active.filter(isPodReady).length < least) breach('too few are available');
    if (app === 'web' && this.sizes.length === 1 && active.length > this.sizes[0] + 1) breach('too many pods');
    const place = ({ metadata, spec }) =>
      metadata.labels['batch.kubernetes.io/job-completion-index'] ?? JSON.stringify(spec.affinity) ?? metadata.name;
    if (new Set(active.map(place)).size < active.length) breach('two pods have one place');
  }

  moves = [
    (n) => this.sizes.push(n) && this.api('Deployment').patch({ name: 'web' }, { spec: { replicas: n } }),
    (n) => this.api('StatefulSet').patch({ name: 'db' }, { spec: { replicas: n % 5 } }),
    ...Object.entries(KINDS).map(
      ([name, [kind]]) =>
        (n) =>
          this.api(kind).patch({ name }, { spec: { template: version(name, n % 4) } }),
    ),
    (n) => {
      const spec = {
        completionMode: n % 2 ? 'Indexed' : 'NonIndexed',
        completions: 4,
        parallelism: 2,
        backoffLimit: 99,
      };
      return this.api('Job', 'batch/v1').create(job(`job-${this.jobs++}`, spec));
    },
    (n) => {
      const pod = [...this.pods.values()].at(-1 - n);
      return (
        pod &&
        this.killed.add(pod.metadata.uid) &&
        this.api('Pod', 'v1')
          .delete(pod.metadata)
          .catch(() => {})
      );
    },
    () => this.stop().then(() => this.start()),
    (n) => sleep(n * 5),
  ];

  async converge() {
    const byApp = (items) => items.map(({ metadata }) => metadata.annotations['coracle/log']);
    for (const { metadata } of (await this.api('Job', 'batch/v1').list()).items) {
      const done = await this.cluster.waitFor({ apiVersion: 'batch/v1', kind: 'Job', ...metadata }, 'Complete', {
        timeout: 45_000,
      });
      expect(done.status.succeeded).toBe(4);
      await this.api('Job', 'batch/v1').delete(metadata, { propagationPolicy: 'Background' });
    }
    for (const [name, [kind]] of Object.entries(KINDS)) {
      const { spec } = await this.api(kind).get({ name });
      const wanted = Array(spec.replicas ?? NODES).fill(byApp([spec.template])[0]);
      await expect
        .poll(() => this.active(name).every(isPodReady) && byApp(this.active(name)), { timeout: 10_000, interval: 10 })
        .toEqual(wanted);
    }
    await this.cluster.settled();
    this.sizes = this.sizes.slice(-1);
    this.killed.clear();
    expect(this.errors).toEqual([]);
  }
}

test('any run of changes, deletions and restarts converges within its bounds', { timeout: 240_000 }, async () => {
  const model = new Model(scratchFolder());
  await model.start();
  for (const [name, [kind, spec]] of Object.entries(KINDS))
    await model.api(kind).create(workload(name, { ...spec, template: version(name, 0) }));
  const runs = fc.array(fc.tuple(fc.nat(model.moves.length - 1), fc.nat(7)), { minLength: 2, maxLength: 6 });
  const converges = fc.asyncProperty(runs, async (run) => {
    for (const [move, n] of run) await model.moves[move](n);
    await model.converge();
  });
  try {
    await model.converge();
    await fc.assert(converges, { seed: 1, numRuns: 40, endOnFailure: true });
  } finally {
    await model.stop();
  }
});
