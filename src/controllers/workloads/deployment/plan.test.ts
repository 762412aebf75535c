import { expect, test } from 'vitest';
import { DEFAULT_RELEASE } from '../../../api/releases/index.ts';
import { boundsOf } from './bounds.ts';
import { plan } from './plan.ts';
import { resized } from './revisions.ts';

const template = (image) => ({ metadata: {}, spec: { containers: [{ name: 'app', image, resources: {} }] } });
const rolling = (maxSurge, maxUnavailable) => ({ type: 'RollingUpdate', rollingUpdate: { maxSurge, maxUnavailable } });
const deploymentOf = (spec) => ({
  metadata: { name: 'web' },
  spec: { replicas: 10, template: template('new'), strategy: rolling(3, 2), progressDeadlineSeconds: 600, ...spec },
  status: {},
});
const RECREATE = { strategy: { type: 'Recreate' } };

// Each set is [replicas, available], oldest first, and was last sized when the Deployment had 10.
test.each([
  ['the first set is made whole', {}, {}, 'create 10'],
  ['a later one within the surge', {}, { old: [10, 10] }, 'create 3'],
  ['the old set gives up what can be spared', {}, { old: [10, 10], new: [3, 0] }, 'old 8'],
  ['the new one takes the room', {}, { old: [8, 8], new: [3, 0] }, 'new 5'],
  ['nothing moves until pods are available', {}, { old: [8, 8], new: [5, 0] }, ''],
  ['a stale count is not spent twice', {}, { old: [8, 10], new: [5, 0] }, ''],
  ['unavailable old pods go first', {}, { older: [8, 8], old: [5, 0], new: [0, 0] }, 'old 0'],
  ['growth is shared', { replicas: 15 }, { old: [8, 8], new: [5, 0] }, 'old 11, new 7'],
  ['and so is shrinking', { replicas: 5 }, { old: [8, 8], new: [5, 0] }, 'old 5, new 3'],
  ['to nothing', { replicas: 0 }, { old: [8, 8], new: [5, 0] }, 'old 0, new 0'],
  ['a pause makes no set', { paused: true }, { old: [10, 10] }, ''],
  ['but still scales', { paused: true, replicas: 4 }, { old: [10, 10] }, 'old 4'],
  ['Recreate empties first', RECREATE, { old: [10, 10] }, 'old 0'],
  ['and waits', RECREATE, { old: [0, 1] }, ''],
  ['before it makes the set', RECREATE, { old: [0, 0] }, 'create 10'],
  ['history is trimmed', { revisionHistoryLimit: 1 }, { older: [0, 0], old: [0, 0], new: [10, 10] }, 'delete older'],
  ['only when complete', { revisionHistoryLimit: 0 }, { old: [0, 0], new: [10, 9] }, ''],
])('%s', (_, spec, sizes, expected) => {
  const sets = Object.entries(sizes).map(([name, [replicas, available]], index) => {
    const set = {
      metadata: { name, annotations: { 'deployment.kubernetes.io/revision': String(index + 1) } },
      spec: { template: template(name) },
      status: { replicas: Math.max(replicas, available), availableReplicas: available },
    };
    return resized(set, replicas, deploymentOf({ ...spec, replicas: 10 }));
  });
  const step = plan(
    { deployment: deploymentOf(spec), sets, hasLivePods: () => false, schema: DEFAULT_RELEASE.schema },
    0,
  );
  const actions = [
    ...(step.create ? [`create ${step.create.spec.replicas}`] : []),
    ...(step.update ?? []).map(({ to }) => `${to.metadata.name} ${to.spec.replicas}`),
    ...(step.delete ?? []).map(({ metadata }) => `delete ${metadata.name}`),
  ];
  expect(actions.join(', ')).toBe(expected);
});

test.each([
  [10, '25%', '25%', 13, 8],
  [1, '25%', '25%', 2, 1],
  [3, 0, '10%', 3, 2],
  [2, 0, 5, 2, 0],
])('%i replicas with surge %s and unavailability %s', (replicas, surge, unavailable, most, leastAvailable) => {
  expect(boundsOf(deploymentOf({ replicas, strategy: rolling(surge, unavailable) }))).toEqual({ most, leastAvailable });
});
