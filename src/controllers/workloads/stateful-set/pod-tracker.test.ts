import { expect, test } from 'vitest';
import { dice } from '../../../../test/harness/dice.ts';
import { plan, planStatus } from './plan.ts';
import { StatefulPodTracker } from './pod-tracker.ts';

const template = { metadata: {}, spec: {} };
const [current, update] = ['old', 'new'].map((name) => ({ metadata: { name }, data: { spec: { template } } }));

function randomSet(pick) {
  const spec = {
    replicas: pick(0, 1, 4, 8),
    ordinals: { start: pick(0, 0, 2) },
    minReadySeconds: pick(0, 0, 3),
    podManagementPolicy: pick('OrderedReady', 'Parallel'),
    updateStrategy: pick({ type: 'OnDelete' }, { type: 'RollingUpdate', rollingUpdate: { partition: pick(0, 2) } }),
    volumeClaimTemplates: [{ metadata: { name: 'v' } }],
  };
  return { metadata: { name: 'web' }, spec, status: {} };
}

function randomPod(pick, name, now) {
  const oddity = pick('gone', 'going', 'failed', 'unready', 'claimless', 'old', 'old', ...Array(20).fill(''));
  if (oddity === 'gone') return undefined;
  const labels = { 'controller-revision-hash': oddity === 'old' ? 'old' : 'new' };
  const volumes = oddity === 'claimless' ? [] : [{ name: 'v', persistentVolumeClaim: { claimName: `v-${name}` } }];
  const lastTransitionTime = new Date(now).toISOString();
  const conditions = [{ type: 'Ready', status: oddity === 'unready' ? 'False' : 'True', lastTransitionTime }];
  return {
    metadata: { name, labels, deletionTimestamp: oddity === 'going' ? lastTransitionTime : undefined },
    spec: { volumes },
    status: { phase: oddity === 'failed' ? 'Failed' : 'Running', conditions },
  };
}

test('a tracker that is told of each change gives the plans of one that reads every pod', () => {
  for (let seed = 1; seed <= 60; seed++) {
    const pick = dice(seed);
    const set = randomSet(pick);
    const kept = new StatefulPodTracker(set, []);
    const pods = new Map();
    for (let now = 0; now < 100_000; now += 1000) {
      const name = `web-${pick(0, 1, 2, 3, 4, 5, 6, 7, 8, 9)}`;
      pods.set(name, randomPod(pick, name, now));
      kept.put(name, pods.get(name));
      const all = [...pods.values()].filter(Boolean);
      const outcome = (state) => [plan(state, now), planStatus(state, now)];
      const state = { set, current, update };
      expect(outcome({ ...state, tracker: kept })).toEqual(
        outcome({ ...state, tracker: new StatefulPodTracker(set, all) }),
      );
    }
  }
});
