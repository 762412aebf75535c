import { expect, test } from 'vitest';
import { podCidrFor } from '../rules/pod-cidr.ts';
import { plan } from './life-cycle.ts';
import { podStatus } from './pod-status.ts';

const NOW = 1_000_000;
const container = (name, fields) => ({ name, image: 'v1', resources: {}, ...fields });
const up = (fields) => ({
  requestedImage: 'v1',
  image: {},
  restartCount: 0,
  streak: 0,
  startedAt: NOW - 1000,
  ...fields,
});
const exited = (code, fields) => up({ exit: { code, finishedAt: NOW }, ...fields });
const INIT = { initContainers: [container('side', { restartPolicy: 'Always' }), container('init')] };
const NEVER = { restartPolicy: 'Never' };
const ON_FAILURE = { restartPolicy: 'OnFailure' };
const DELETED = { deleted: true };

test.each([
  ['a new pod', {}, undefined, 'createSandbox', 'Pending'],
  ['a sandbox', {}, {}, 'start app', 'Pending'],
  ['running', {}, { app: up() }, '', 'Running'],
  ['a sidecar comes first', INIT, {}, 'start side', 'Pending'],
  ['then the init container', INIT, { side: up() }, 'start init', 'Pending'],
  ['which is waited for', INIT, { side: up(), init: up() }, '', 'Pending'],
  ['and retried', INIT, { side: up(), init: exited(1) }, 'start init', 'Pending'],
  ['or fails the pod', { ...INIT, ...NEVER }, { side: exited(0), init: exited(1) }, 'stopSandbox', 'Failed'],
  ['initialized', INIT, { side: up(), init: exited(0) }, 'start app', 'Pending'],
  [
    'a sidecar always restarts',
    { ...INIT, ...NEVER },
    { side: exited(0), init: exited(0), app: up() },
    'start side',
    'Running',
  ],
  [
    'until the work is done',
    { ...INIT, ...NEVER },
    { side: up(), init: exited(0), app: exited(0) },
    'stop side',
    'Running',
  ],
  ['the first restart is prompt', {}, { app: exited(0) }, 'start app', 'Running'],
  ['the third waits', {}, { app: exited(1, { streak: 2 }) }, 'wait 20000', 'Running'],
  ['five minutes at most', {}, { app: exited(1, { streak: 99 }) }, 'wait 300000', 'Running'],
  ['a long run clears the back-off', {}, { app: exited(1, { streak: 9, startedAt: 1 }) }, 'start app', 'Running'],
  ['OnFailure after a failure', ON_FAILURE, { app: exited(1) }, 'start app', 'Running'],
  ['OnFailure after success', ON_FAILURE, { app: exited(0) }, 'stopSandbox', 'Succeeded'],
  ['Never after a failure', NEVER, { app: exited(1) }, 'stopSandbox', 'Failed'],
  ['a new image', NEVER, { app: up({ requestedImage: 'v0' }) }, 'stop app', 'Running'],
  ['a deadline ahead', { activeDeadlineSeconds: 5 }, { app: up() }, 'wait 5000', 'Running'],
  ['deletion spares sidecars at first', { ...INIT, ...DELETED }, { side: up(), app: up() }, 'stop app', 'Running'],
  ['deletion restarts nothing', DELETED, { app: exited(137) }, 'stopSandbox', 'Failed'],
  ['deletion before the start', DELETED, undefined, '', 'Failed'],
])('%s', (_, { deleted, ...spec }, runs, expected, phase) => {
  const pod = {
    metadata: { deletionTimestamp: deleted && 'then' },
    spec: { restartPolicy: 'Always', containers: [container('app')], ...spec },
    status: {},
  };
  const state = { pod, sandbox: runs && { ready: true, runs: new Map(Object.entries(runs)) } };
  const { actions, wakeAt } = plan(state, NOW);
  const steps = actions.map(({ type, member }) => (member ? `${type} ${member.container.name}` : type));
  expect([...steps, ...(wakeAt < Infinity ? [`wait ${wakeAt - NOW}`] : [])].join(', ')).toBe(expected);
  expect(podStatus(state, '172.18.0.2', NOW).phase).toBe(phase);
});

test('every node has its own range', () => {
  expect([0, 255, 1000, 3072].map(podCidrFor)).toEqual([
    '10.244.0.0/24',
    '10.244.255.0/24',
    '10.247.232.0/24',
    '10.128.0.0/24',
  ]);
});
