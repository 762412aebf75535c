// The work that `stalls.ts` measures.
import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import type { DaemonSet, Deployment } from '../src/api/generated/apps-v1.ts';
import type { Cluster, ClusterOptions } from '../src/cluster/index.ts';
import { definitionOf } from './dialects.ts';
import POD from './pod.json' with { type: 'json' };
import type { Request } from './stall-probe.ts';

export interface Stage {
  cluster: Cluster;
  size: number;
  /** The cluster's data directory, if it is on disk. It is removed afterwards. */
  folder: string;
  send(request: Request): Promise<void>;
}

/** Rows that share a cluster. */
export interface Scene {
  unit: string;
  size: number;
  options: ClusterOptions | ((size: number) => ClusterOptions);
  prepare?(stage: Stage): Promise<unknown>;
  rows: Record<string, (stage: Stage) => Promise<unknown>>;
}

const PODS = '/api/v1/namespaces/default/pods';
const API_ONLY = { apiOnly: true, disableAdmissionPlugins: ['ServiceAccount'] };
const PROTOBUF = 'application/vnd.kubernetes.protobuf';
const containers = [{ name: 'app', image: 'app:1' }];
const labels = { app: 'a' };
const selector = { matchLabels: labels };

const times = <T>(count: number, make: (index: number) => T): T[] => Array.from({ length: count }, (_, at) => make(at));
const shownAs = (kind: string): string => `application/json;as=${kind};g=meta.k8s.io;v=v1`;
const get =
  (url: string, accept = 'application/json') =>
  ({ send }: Stage): Promise<void> =>
    send({ path: url, headers: { accept } });
const patchPod = ({ send }: Stage, body: object): Promise<void> =>
  send({
    method: 'PATCH',
    path: `${PODS}/a`,
    body,
    headers: { 'content-type': 'application/strategic-merge-patch+json' },
  });

async function createAll({ cluster }: Stage, apiVersion: string, kind: string, objects: object[]): Promise<void> {
  for (const object of objects) await cluster.client.resource(apiVersion, kind).create({ ...object, apiVersion, kind });
}

const createPods = (stage: Stage, apiVersion: string): Promise<void> =>
  createAll(
    stage,
    apiVersion,
    'Pod',
    times(stage.size, (at) => ({ ...POD, metadata: { ...POD.metadata, name: `p${at}` } })),
  );

const createDefinitions = (stage: Stage, count: number): Promise<void> =>
  createAll(
    stage,
    'apiextensions.k8s.io/v1',
    'CustomResourceDefinition',
    times(count, (at) => definitionOf(POD, `g${at}.example.com`)),
  );

async function deploy(stage: Stage, replicas: number, more: object = {}): Promise<void> {
  const template = { metadata: { labels }, spec: { containers, ...more } };
  const spec = { replicas, selector, template };
  await createAll(stage, 'apps/v1', 'Deployment', [{ metadata: { name: 'a' }, spec }]);
}

const compaction: Scene = {
  unit: 'Secrets of 1 MB',
  size: 10,
  options: { ...API_ONLY, store: 'disk' },
  prepare(stage) {
    const data = { key: Buffer.alloc(750_000, 7).toString('base64') };
    return createAll(
      stage,
      'v1',
      'Secret',
      times(stage.size, (at) => ({ metadata: { name: `s${at}` }, data })),
    );
  },
  rows: {
    async 'Writes until a compaction'({ folder, send }) {
      const inode = (): number => fs.statSync(path.join(folder, 'journal')).ino;
      const headers = { 'content-type': 'application/merge-patch+json' };
      const before = inode();
      for (let count = 0; inode() === before; count++) {
        const body = { metadata: { labels: { count: `${count}` } } };
        await send({ method: 'PATCH', path: '/api/v1/namespaces/default/secrets/s0', body, headers });
      }
    },
  },
};

const lists: Scene = {
  unit: 'pods',
  size: 500,
  options: API_ONLY,
  prepare: (stage) => createPods(stage, 'v1'),
  rows: {
    'List as JSON': get(PODS),
    'List as pretty JSON': get(`${PODS}?pretty=true`),
    'List as YAML': get(PODS, 'application/yaml'),
    'List as protobuf': get(PODS, PROTOBUF),
    'List as a Table': get(PODS, shownAs('Table')),
    'List of metadata': get(PODS, shownAs('PartialObjectMetadataList')),
    'List with selectors': get(`${PODS}?labelSelector=!absent&fieldSelector=status.phase%3DPending`),
    "List as a watch's first events": get(`${PODS}?watch=true&timeoutSeconds=1`),
    'List in the library': ({ cluster }) => cluster.client.resource('v1', 'Pod').list(),
  },
};

const customLists: Scene = {
  unit: 'objects',
  size: 500,
  options: API_ONLY,
  async prepare(stage) {
    await createDefinitions(stage, 1);
    await createPods(stage, 'g0.example.com/v1');
  },
  rows: { 'List of custom resources': get('/apis/g0.example.com/v1/pods') },
};

const snapshots: Scene = {
  ...lists,
  rows: {
    'Snapshot saved': async ({ cluster, folder }) => (await cluster.snapshot()).save(path.join(folder, 'saved')),
    'Snapshot restored': ({ cluster, folder }) => cluster.restore(path.join(folder, 'prepared')),
  },
  async prepare(stage) {
    await createPods(stage, 'v1');
    await (await stage.cluster.snapshot()).save(path.join(stage.folder, 'prepared'));
  },
};

const openApi: Scene = {
  unit: 'CRDs',
  size: 100,
  options: API_ONLY,
  prepare: (stage) => createDefinitions(stage, stage.size),
  rows: {
    'OpenAPI 2 as JSON': get('/openapi/v2'),
    'OpenAPI 2 as protobuf': get('/openapi/v2', 'application/com.github.proto-openapi.spec.v2@v1.0+protobuf'),
    'OpenAPI 3': get('/openapi/v3'),
  },
};

const merges: Scene = {
  unit: 'variables',
  size: 500,
  options: API_ONLY,
  prepare: (stage) =>
    deploy(stage, 0, { containers: [{ ...containers[0], env: times(stage.size, (at) => ({ name: `A${at}` })) }] }),
  rows: {
    'Strategic merge'({ size, send }) {
      const env = times(size, (at) => ({ name: `A${size - at}`, value: 'a' }));
      return send({
        method: 'PATCH',
        path: '/apis/apps/v1/namespaces/default/deployments/a',
        body: { spec: { template: { spec: { containers: [{ name: 'app', env }] } } } },
        headers: { 'content-type': 'application/strategic-merge-patch+json' },
      });
    },
  },
};

const podUpdates: Scene = {
  unit: 'tolerations and gates',
  size: 500,
  options: API_ONLY,
  prepare(stage) {
    const tolerations = times(stage.size, (at) => ({ key: `k${at}`, operator: 'Exists' }));
    const schedulingGates = times(stage.size, (at) => ({ name: `g${at}` }));
    return createAll(stage, 'v1', 'Pod', [
      { metadata: { name: 'a' }, spec: { containers, tolerations, schedulingGates } },
    ]);
  },
  rows: { 'Pod update': (stage) => patchPod(stage, { metadata: { labels: { a: 'b' } } }) },
};

const rejections: Scene = {
  unit: 'minutes',
  size: 10,
  options: {},
  rows: {
    async "A rejected pod's replacement"(stage) {
      await deploy(stage, 1, { nodeName: 'node-1', nodeSelector: { absent: 'label' } });
      await stage.cluster.clock.advance(`${stage.size}m`);
    },
  },
};

async function rollOut({ cluster, size }: Stage, kind: 'Deployment' | 'DaemonSet', spec: object = {}): Promise<void> {
  const workloads = cluster.client.resource('apps/v1', kind);
  const template = { metadata: { annotations: { revision: randomUUID() } } };
  const { generation } = (await workloads.patch({ name: 'a' }, { spec: { ...spec, template } })).metadata;
  const isDone = ({ status }: Deployment | DaemonSet): boolean =>
    status.observedGeneration === generation &&
    ('desiredNumberScheduled' in status
      ? status.updatedNumberScheduled === size
      : status.updatedReplicas === size && status.replicas === size);
  await cluster.waitFor({ apiVersion: 'apps/v1', kind, name: 'a' }, isDone, { timeout: '5m' });
  await cluster.settled();
}

const ONE_BY_ONE = { strategy: { rollingUpdate: { maxSurge: 1, maxUnavailable: 0 } } };

const rollouts: Scene = {
  unit: 'pods',
  size: 100,
  options: { nodes: 20 },
  prepare: (stage) => deploy(stage, stage.size).then(stage.cluster.settled),
  rows: {
    Rollout: (stage) => rollOut(stage, 'Deployment'),
    'Rollout of one pod at a time': (stage) => rollOut(stage, 'Deployment', ONE_BY_ONE),
    async 'Rollout of one pod at a time, behind a Service and a budget'(stage) {
      const metadata = { name: 'a' };
      await createAll(stage, 'v1', 'Service', [{ metadata, spec: { selector: labels, ports: [{ port: 80 }] } }]);
      await createAll(stage, 'policy/v1', 'PodDisruptionBudget', [{ metadata, spec: { selector, maxUnavailable: 1 } }]);
      await rollOut(stage, 'Deployment', ONE_BY_ONE);
    },
  },
};

const daemonRollouts: Scene = {
  unit: 'nodes',
  size: 100,
  options: (size) => ({ nodes: size }),
  async prepare(stage) {
    const template = { metadata: { labels }, spec: { containers } };
    await createAll(stage, 'apps/v1', 'DaemonSet', [{ metadata: { name: 'a' }, spec: { selector, template } }]);
    await stage.cluster.settled();
  },
  rows: { 'Rollout of a DaemonSet': (stage) => rollOut(stage, 'DaemonSet') },
};

const clock: Scene = {
  unit: 'hours',
  size: 24,
  options: { nodes: 10 },
  prepare: (stage) => deploy(stage, 10).then(stage.cluster.settled),
  rows: { 'Clock sent ahead': ({ cluster, size }) => cluster.clock.advance(`${size}h`) },
};

export const SCENES = [
  compaction,
  lists,
  customLists,
  snapshots,
  openApi,
  merges,
  podUpdates,
  rejections,
  rollouts,
  daemonRollouts,
  clock,
];
