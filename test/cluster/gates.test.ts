// What the built-in controllers and nodes make of gated fields. The API's own answers are compared in test/compare.
import { expect, test } from 'vitest';
import { isTolerable } from '../../src/controllers/autoscaling/replica-count.ts';
import { unsupported } from '../../src/node/admission.ts';
import { kernelHostnameOf } from '../../src/rules/containers.ts';
import { switchedGates } from '../compare/gates.ts';
import { runningCluster } from '../harness/running-cluster.ts';

const labels = { app: 'a' };
const containers = [{ name: 'a', image: 'a' }];
const selected = (spec = {}) => ({
  selector: { matchLabels: labels },
  template: { metadata: { labels }, spec: { containers, ...spec } },
});

test.each([true, false])('a whole cluster runs with every gate that works at %s', async (position) => {
  const { client, settled } = await runningCluster({ featureGates: await switchedGates('1.34', () => position) });
  const deployments = client.resource('apps/v1', 'Deployment');
  await client
    .resource('storage.k8s.io/v1', 'VolumeAttributesClass')
    .create({ metadata: { name: 'a' }, driverName: 'a', parameters: { a: 'b' } });
  await deployments.create({ metadata: { name: 'a' }, spec: selected() });
  await settled();
  expect((await deployments.get({ name: 'a' })).status.availableReplicas).toBe(1);
});

test("1.32's nodes report nothing that its gates leave out", async () => {
  const { client, settled } = await runningCluster({ kubernetesVersion: '1.32' });
  const pods = client.resource('v1', 'Pod');
  await pods.create({ metadata: { name: 'a' }, spec: { containers } });
  await settled();
  const [status] = (await pods.get({ name: 'a' })).status.containerStatuses;
  expect([status.ready, status.resources, status.user]).toEqual([true, undefined, undefined]);
});

test('an object that a gate once allowed may still be updated, and no other may become like it', async () => {
  const BARE = { apiOnly: true };
  const templates = ({ client }) => client.resource('v1', 'PodTemplate');
  const odd = (ip) => ({
    spec: { containers, hostAliases: [{ ip }], securityContext: { seLinuxChangePolicy: 'MountOption' } },
  });
  const before = await runningCluster({ ...BARE, featureGates: { SELinuxMount: true } });
  await templates(before).create({ metadata: { name: 'odd' }, template: odd('192.0.2.01') });
  await templates(before).create({ metadata: { name: 'plain' }, template: { spec: { containers } } });

  const after = await runningCluster({
    ...BARE,
    featureGates: { StrictIPCIDRValidation: true },
    from: await before.snapshot(),
  });
  const update = (name, template) => templates(after).update({ metadata: { name, labels }, template });
  expect((await update('odd', odd('192.0.2.01'))).metadata.labels).toEqual(labels);
  await expect(update('odd', odd('192.0.2.02'))).rejects.toThrow('must not have leading 0s');
  await expect(update('plain', odd('192.0.2.1'))).rejects.toThrow('Unsupported value: "MountOption"');
});

test('a StatefulSet replaces as many pods at once as maxUnavailable allows, and a Deployment counts those that are ending', async () => {
  const featureGates = { MaxUnavailableStatefulSet: true, DeploymentReplicaSetTerminatingReplicas: true };
  const { client, settled } = await runningCluster({ featureGates });
  const sets = client.resource('apps/v1', 'StatefulSet');
  const pods = client.resource('v1', 'Pod');
  const spec = { ...selected(), replicas: 4, updateStrategy: { rollingUpdate: { maxUnavailable: '50%' } } };
  await sets.create({ metadata: { name: 's' }, spec });
  await settled();
  for (const pod of (await pods.list()).items)
    await pods.update({ ...pod, metadata: { ...pod.metadata, finalizers: ['a.io/b'] } });
  await sets.update({ metadata: { name: 's' }, spec: { ...spec, ...selected({ hostPID: true }) } });
  await settled();
  const leaving = (await pods.list()).items.filter(({ metadata }) => metadata.deletionTimestamp);
  expect(leaving.map(({ metadata }) => metadata.name)).toEqual(['s-2', 's-3']);

  // With no node to end it, the pod stays as it is.
  const deployments = client.resource('apps/v1', 'Deployment');
  await deployments.create({ metadata: { name: 'd' }, spec: selected({ nodeName: 'absent' }) });
  await settled();
  expect((await deployments.get({ name: 'd' })).status.terminatingReplicas).toBe(0);
  const { metadata } = (await pods.list()).items.find(({ spec }) => spec.nodeName === 'absent');
  await pods.delete({ name: metadata.name });
  await settled();
  expect((await deployments.get({ name: 'd' })).status.terminatingReplicas).toBe(1);
});

test("a container's own restart policy and rules come before its pod's", async () => {
  const { client, settled, clock } = await runningCluster({ featureGates: { ContainerRestartRules: true } });
  const pods = client.resource('v1', 'Pod');
  const annotations = { 'coracle/exit-after': '1s', 'coracle/exit-code': '42' };
  const rules = (values) => [{ action: 'Restart', exitCodes: { operator: 'In', values } }];
  for (const [name, restartPolicy, code] of [
    ['again', 'Never', 42],
    ['once', 'Always', 1],
  ]) {
    const container = { ...containers[0], restartPolicy: 'Never', restartPolicyRules: rules([code]) };
    await pods.create({ metadata: { name, annotations }, spec: { restartPolicy, containers: [container] } });
  }
  await settled();
  await clock.advance('1m');
  await settled();
  expect((await pods.get({ name: 'again' })).status.containerStatuses[0].restartCount).toBeGreaterThan(0);
  expect((await pods.get({ name: 'once' })).status).toMatchObject({
    phase: 'Failed',
    containerStatuses: [{ restartCount: 0 }],
  });
});

test("an autoscaler's tolerance is that of the direction", () => {
  const behavior = { scaleUp: { tolerance: '10m' } };
  expect([1.05, 0.95].map((ratio) => isTolerable(ratio, behavior))).toEqual([false, true]);
});

test("an overridden hostname is the container's", () => {
  expect(kernelHostnameOf({ metadata: { name: 'a' }, spec: { hostname: 'b', hostnameOverride: 'c.d' } })).toBe('c.d');
});

test('a node refuses to really run what it would get wrong', () => {
  const spec = { containers: [{ name: 'a', lifecycle: { stopSignal: 'SIGHUP' } }] };
  expect(unsupported(spec, { machine: {} })).toBeUndefined();
  expect(unsupported(spec, { machine: {}, live: {} })?.message).toContain('stopSignal');
});
