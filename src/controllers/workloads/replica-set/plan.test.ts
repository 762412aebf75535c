import { expect, test } from 'vitest';
import { formatTime } from '../../../api/time.ts';
import { plan } from './plan.ts';
import { ReplicaPodTracker } from './pod-tracker.ts';

const NOW = 1e9;
function pod(uid, { node = uid, phase = 'Running', readyFor = 1e6, cost = '0', restarts = 0, age = 1e7 } = {}) {
  const annotations = { 'controller.kubernetes.io/pod-deletion-cost': cost };
  const conditions = readyFor
    ? [{ type: 'Ready', status: 'True', lastTransitionTime: formatTime(NOW - readyFor) }]
    : [];
  return {
    metadata: { name: uid, uid, annotations, creationTimestamp: formatTime(NOW - age) },
    spec: { nodeName: node },
    status: { phase, conditions, containerStatuses: [{ restartCount: restarts }] },
  };
}
function planFor(replicas, pods, metadata = {}) {
  const set = { metadata, spec: { replicas } };
  const siblings = { uids: [], countOn: (node) => (node === 'crowded' ? 2 : 1) };
  return plan({ set, tracker: new ReplicaPodTracker(set, pods, () => true), siblings }, NOW);
}

test('each mark against a pod outweighs those after it', () => {
  const marks = [
    { node: '' },
    { phase: 'Pending' },
    { readyFor: 0 },
    { cost: '-1' },
    { node: 'crowded' },
    { readyFor: 1000 },
    { restarts: 2 },
    { age: 2e6 },
    {},
  ];
  const pods = marks.map((mark, index) => pod(String(9 - index), mark));
  expect(planFor(0, pods.toReversed()).delete).toEqual(pods);
});

test.each([
  [3, {}, 2],
  [9000, {}, 500],
  [3, { deletionTimestamp: 'then' }, 0],
])('%i replicas with one pod and metadata %o', (replicas, metadata, create) => {
  expect(planFor(replicas, [pod('a')], metadata)).toEqual({ create, delete: [] });
});
