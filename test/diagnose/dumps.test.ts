import { expect, test } from 'vitest';
import { diagnoseObjects } from '../../src/diagnose/cluster.ts';
import { parseDump } from '../../src/diagnose/input/objects.ts';
import { wholeDumpMark } from '../../src/diagnose/objects/coverage.ts';
import { diagnoseBytes } from '../harness/diagnosis.ts';
import { grave, object, podSpec, service, web } from './apps.ts';
import { asKubectl } from './samples.ts';

const THEN = '2026-03-09T10:00:00Z';
const needsSecret = web({ envFrom: [{ secretRef: { name: 'db' } }] });
const pod = (status, metadata) => object('v1', 'Pod', 'p', { spec: podSpec({}, { nodeName: 'n' }), status }, metadata);
const unready = pod({
  phase: 'Running',
  conditions: [{ type: 'Ready', status: 'False', lastTransitionTime: THEN }],
  containerStatuses: [{ name: 'app', state: { running: {} } }],
});
const node = (type, status) =>
  object('v1', 'Node', 'n', { status: { conditions: [{ type, status, lastTransitionTime: THEN }] } });
const event = (reason, message, lastTimestamp = THEN) =>
  object('v1', 'Event', 'e', { involvedObject: { kind: 'Pod', name: 'p' }, reason, message, lastTimestamp, count: 4 });
const terminating = (type) =>
  object(
    'v1',
    'Namespace',
    'n',
    { status: { phase: 'Terminating', conditions: [{ type, status: 'True', message: 'm' }] } },
    { deletionTimestamp: THEN },
  );
const kindsIn = async (text) => grave(await diagnoseBytes(Buffer.from(text))).map(({ kind }) => kind);

test.each([
  ['what it lacks', [needsSecret, service({ selector: { app: 'db' } }, 'db')], []],
  ['a near miss', [web(), service({ selector: { app: 'webb' } })], ['selects-nothing']],
  ['a start', [unready], []],
  [
    'a start that failed',
    [unready, event('Unhealthy', 'Readiness probe failed: 503', '2026-03-09T10:09:00Z')],
    ['not-ready'],
  ],
  ['a grace period', [pod({ phase: 'Running' }, { deletionTimestamp: THEN, deletionGracePeriodSeconds: 30 })], []],
  ['a silent node', [node('Ready', 'Unknown'), unready], ['node-not-ready']],
  [
    'an eviction',
    [node('DiskPressure', 'True'), pod({ phase: 'Failed', reason: 'Evicted' })],
    ['node-pressure', 'evicted'],
  ],
  ['a mount', [pod({ phase: 'Pending' }), event('FailedMount', 'secret "db" not found')], ['pod-stuck']],
  ['an Event alone', [event('FailedScheduling', '0/1 nodes are available: 1 Insufficient cpu.')], ['unschedulable']],
  ['a namespace with finalizers', [terminating('NamespaceFinalizersRemaining')], ['deletion-stuck']],
  ['a namespace without discovery', [terminating('NamespaceDeletionDiscoveryFailure')], ['deletion-stuck']],
  [
    'a malformed custom resource',
    [object('a.example/v1', 'A', 'a', { status: { conditions: [null, 1] } }, { finalizers: 1 })],
    [],
  ],
])('a partial dump of %s', async (_, objects, kinds) => {
  expect(await kindsIn(asKubectl(objects))).toEqual(kinds);
});

test('a marked dump shows what is missing, unless it has been cut', async () => {
  const marked = (count) => kindsIn(wholeDumpMark(count, Date.parse(THEN)) + asKubectl([needsSecret]));
  expect([await marked(1), await marked(2)]).toEqual([['missing-reference'], []]);
});

test('many pods and Services are judged', { timeout: 60_000 }, async () => {
  const pods = Number(process.env.CORACLE_PODS ?? 3000);
  const [onePod, oneService] = parseDump(asKubectl([pod({ phase: 'Running' }), service()])).objects;
  const labels = (index) => ({ tier: 'web', app: `app-${index % (pods / 30)}` });
  const objects = [
    ...Array.from({ length: pods }, (_, index) => ({
      ...onePod,
      metadata: { name: `p${index}`, labels: labels(index) },
    })),
    ...Array.from({ length: pods / 30 }, (_, index) => ({
      ...oneService,
      metadata: { name: `s${index}` },
      spec: { selector: index % 2 ? labels(index) : { tier: 'web', app: `ap-${index}` } },
    })),
  ];
  expect(grave(await diagnoseObjects(objects, Date.now()))).toHaveLength(pods / 60);
});
