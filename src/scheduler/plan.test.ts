import { expect, test } from 'vitest';
import { Cache } from '../client/cache.ts';
import { ClusterState } from './cluster-state.ts';
import { plan } from './plan.ts';
import { podInfoOf } from './pod-info.ts';

const container = (cpu, fields) => ({ resources: { requests: { cpu } }, ...fields });
const podInfo = (uid, spec) =>
  podInfoOf({ metadata: { uid }, spec: { containers: [container('1')], ...spec }, status: {} });
const port = (fields) => ({ containers: [container('1', { ports: [{ hostPort: 80, protocol: 'TCP', ...fields }] })] });
const SIDECAR = container('2', { restartPolicy: 'Always' });
const prefersBusy = {
  weight: 1,
  preference: { matchExpressions: [{ key: 'name', operator: 'In', values: ['busy'] }] },
};
const ONLY_BUSY = { nodeSelector: { name: 'busy' } };

function clusterOf(nodes) {
  const state = new ClusterState();
  for (const [name, spec] of Object.entries(nodes)) {
    const allocatable = { cpu: '4', memory: '4Gi', pods: '9' };
    state.setNode(name, { metadata: { name, labels: { name } }, spec, status: { allocatable } });
  }
  return { state, services: new Cache() };
}

// Each node has 4 cores. `busy` has a pod that takes one of them, and port 80 on one address.
test.each([
  ['the emptier node', {}, {}, 'idle'],
  [
    'a preference outweighs room',
    { affinity: { nodeAffinity: { preferredDuringSchedulingIgnoredDuringExecution: [prefersBusy] } } },
    {},
    'busy',
  ],
  ['a soft taint discourages', {}, { taints: [{ key: 'a', effect: 'PreferNoSchedule' }] }, 'busy'],
  [
    'a toleration of another value',
    { tolerations: [{ key: 'a', value: '1' }] },
    { taints: [{ key: 'a', effect: 'NoExecute' }] },
    'busy',
  ],
  ['a toleration of everything', { tolerations: [{ operator: 'Exists' }] }, { unschedulable: true }, 'idle'],
  ['an init container runs alone', { ...ONLY_BUSY, initContainers: [container('3')] }, {}, 'busy'],
  ['or beside earlier sidecars', { ...ONLY_BUSY, initContainers: [SIDECAR, container('2')] }, {}, 'Insufficient cpu'],
  ['but not later ones', { ...ONLY_BUSY, initContainers: [container('2'), SIDECAR] }, {}, 'busy'],
  ['overhead counts', { ...ONLY_BUSY, overhead: { cpu: '2001m' } }, {}, 'Insufficient cpu'],
  ['a port on every address', { ...ONLY_BUSY, ...port() }, {}, 'free ports'],
  ['a port on another address', { ...ONLY_BUSY, ...port({ hostIP: '10.0.0.2' }) }, {}, 'busy'],
  ['a port of another protocol', { ...ONLY_BUSY, ...port({ protocol: 'UDP' }) }, {}, 'busy'],
])('%s', (_, spec, idle, expected) => {
  const view = clusterOf({ busy: {}, idle });
  view.state.place(podInfo('resident', port({ hostIP: '10.0.0.1' })), 'busy');
  const { nodeInfo, unschedulable } = plan(podInfo('new', spec), view);
  expect(nodeInfo?.name ?? unschedulable).toContain(expected);
});

test('a search of a large cluster stops early, and can start anywhere', () => {
  const view = clusterOf(Object.fromEntries(Array.from({ length: 300 }, (_, index) => [`n${index}`, {}])));
  expect(plan(podInfo('new'), view, 250)).toMatchObject({ nodeInfo: { name: 'n250' }, examined: 100 });
});

test('a pod that names its node is placed without a look at the others', () => {
  const nodeSelectorTerms = [{ matchFields: [{ key: 'metadata.name', operator: 'In', values: ['c'] }] }];
  const affinity = { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } } };
  const placement = plan(podInfo('daemon', { affinity }), clusterOf({ a: {}, b: {}, c: {} }));
  expect(placement).toMatchObject({ nodeInfo: { name: 'c' }, examined: 0 });
});
