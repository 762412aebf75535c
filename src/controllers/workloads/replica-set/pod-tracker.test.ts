import { expect, test } from 'vitest';
import { dice } from '../../../../test/harness/dice.ts';
import { formatTime } from '../../../api/time.ts';
import { isPodActive } from '../../../rules/pod-status.ts';
import { compareRanks, rank } from '../deletion-order.ts';
import { planStatus } from './plan.ts';
import { ReplicaPodTracker } from './pod-tracker.ts';

function randomPod(pick, name, now) {
  const lastTransitionTime = formatTime(now - pick(0, 0, 5000, -2000));
  return {
    metadata: { name, uid: name, creationTimestamp: formatTime(now - pick(0, 9000)), labels: { a: pick('a', 'b') } },
    spec: { nodeName: pick('x', 'x', 'y', 'y', 'z', undefined) },
    status: {
      phase: pick('Running', 'Running', 'Running', 'Pending', 'Failed'),
      conditions: [{ type: 'Ready', status: pick('True', 'True', 'False'), lastTransitionTime }],
    },
  };
}

test('a tracker that is told of each change counts and orders pods as one reading of them all does', () => {
  for (let seed = 1; seed <= 30; seed++) {
    const pick = dice(seed);
    const spec = { minReadySeconds: pick(0, 3), template: { metadata: { labels: { a: 'a' } } } };
    const set = { metadata: {}, spec, status: {} };
    const kept = new ReplicaPodTracker(set, [], () => true);
    const pods = new Map();
    const others = { x: 0, y: 0, z: 0 };
    const active = () => [...pods.values()].filter((pod) => pod && isPodActive(pod));
    const countOn = (node) => active().filter((pod) => pod.spec.nodeName === node).length + (others[node] ?? 0);
    for (let now = 1e6; now < 1.1e6; now += pick(0, 300, 1000, 3000)) {
      const name = pick(...'abcdefghijkl');
      pods.set(name, pick(0, 1, 1, 1, 1) ? randomPod(pick, name, now) : undefined);
      kept.put(name, pods.get(name));
      others[pick('x', 'y', 'z')] = pick(0, 1, 2);
      for (const node in others) kept.recount(node);

      const ranked = active().map((pod) => rank(pod, countOn(pod.spec.nodeName), now));
      expect(kept.leastMissed(99, { uids: [], countOn }, now)).toEqual(ranked.sort(compareRanks).map(({ pod }) => pod));
      const fresh = new ReplicaPodTracker(set, active(), () => true);
      expect(planStatus(set, kept, undefined, now)).toEqual(planStatus(set, fresh, undefined, now));
    }
  }
});
