import { expect, test } from 'vitest';
import { dice } from '../../../../test/harness/dice.ts';
import { formatTime } from '../../../api/time.ts';
import { plan, planStatus } from './plan.ts';
import { DaemonPodTracker } from './pod-tracker.ts';

function randomSet(pick) {
  const rollingUpdate = pick({ maxUnavailable: 1 }, { maxUnavailable: '50%' }, { maxSurge: 1 }, { maxSurge: '50%' });
  const updateStrategy = pick({ type: 'OnDelete' }, ...Array(4).fill({ type: 'RollingUpdate', rollingUpdate }));
  const spec = { selector: {}, template: { spec: {} }, minReadySeconds: pick(0, 3), updateStrategy };
  return { metadata: {}, spec };
}

function randomNode(pick, name) {
  const effect = pick('NoSchedule', 'NoExecute', ...Array(5).fill('PreferNoSchedule'));
  return { metadata: { name }, spec: { taints: [{ key: 'a', effect }] } };
}

function randomPod(pick, name, node, now) {
  const oddity = pick('going', 'failed', 'unready', 'unbound', ...Array(9).fill(''));
  const time = formatTime(now);
  const labels = { 'controller-revision-hash': pick('old', 'new') };
  const nodeSelectorTerms = [{ matchFields: [{ operator: 'In', values: [node] }] }];
  const affinity = { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } } };
  const conditions = [{ type: 'Ready', status: oddity === 'unready' ? 'False' : 'True', lastTransitionTime: time }];
  return {
    metadata: { name, labels, creationTimestamp: time, deletionTimestamp: oddity === 'going' ? time : undefined },
    spec: { affinity, nodeName: oddity === 'unbound' ? undefined : node },
    status: { phase: oddity === 'failed' ? 'Failed' : 'Running', conditions },
  };
}

function update(objects, name, object) {
  if (object) objects.set(name, object);
  else objects.delete(name);
  return object;
}

test('a tracker that is told of each change gives the plans of one that reads every node and pod', () => {
  for (let seed = 1; seed <= 30; seed++) {
    const pick = dice(seed);
    const set = randomSet(pick);
    const kept = new DaemonPodTracker(set, [], []);
    const nodes = new Map();
    const pods = new Map();
    for (let now = 0; now < 100_000; now += 1000) {
      const node = pick(...'abcde');
      const name = `${node}${pick(0, 0, 0, 1)}`;
      const exists = pick(0, 1, 1, 1);
      if (pick(0, 0, 1)) kept.putNode(node, update(nodes, node, exists ? randomNode(pick, node) : undefined));
      else kept.put(name, update(pods, name, exists ? randomPod(pick, name, node, now) : undefined));
      const hash = now < 80_000 ? 'new' : 'old';
      const outcome = (tracker) => {
        const actions = plan({ set, hash, tracker }, now);
        return [{ ...actions, delete: new Set(actions.delete) }, planStatus({ set, hash, tracker }, now)];
      };
      expect(outcome(kept)).toEqual(outcome(new DaemonPodTracker(set, [...nodes.values()], [...pods.values()])));
    }
  }
});
