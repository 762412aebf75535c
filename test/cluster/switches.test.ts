import fs from 'node:fs';
import { expect, test } from 'vitest';
import { releaseOf } from '../../src/api/releases/index.ts';
import { readFeatureGates, readRuntimeConfig } from '../../src/api/releases/switches.ts';
import { startCluster } from '../../src/cluster/index.ts';
import { gateTable, PAGE, TABLE } from '../../tools/releases/gate-table.ts';
import { runningCluster } from '../harness/running-cluster.ts';

const withFlags = async (gates, config = '', version = '1.34') =>
  releaseOf(version, readFeatureGates([gates]), readRuntimeConfig([config]));

// The words are those of kube-apiserver 1.34.3.
test.each([
  ['Foo=true', '', 'unrecognized feature gate: Foo'],
  ['constructor=true', '', 'unrecognized feature gate: constructor'],
  ['WatchList', '', 'missing bool value for WatchList'],
  ['WatchList=x', '', 'invalid value of WatchList=x, err: strconv.ParseBool: parsing "x": invalid syntax'],
  ['SidecarContainers=false', '', 'cannot set feature gate SidecarContainers to false, feature is locked to true'],
  ['foo:WatchList=true', '', 'component not registered: foo'],
  ['kube:WatchList=true,ImageVolume=true', '', 'do not mix use'],
  ['', 'foo/v1=true', 'unknown api groups foo'],
  ['', 'apps', 'runtime-config invalid key apps'],
  ['', 'apps/v1/foo/bar=true', 'runtime-config invalid key apps/v1/foo/bar'],
  ['', 'api/all=false', 'invalid key with only api/all=false'],
])('upstream refuses --feature-gates=%s --runtime-config=%s', async (gates, config, words) => {
  await expect(withFlags(gates, config)).rejects.toThrow(words);
});

test('a gate is known only to the releases that have it', async () => {
  await expect(withFlags('EnvFiles=true', '', '1.33')).rejects.toThrow('unrecognized feature gate: EnvFiles');
  expect((await withFlags(' kube:EnvFiles = 1 ,')).gates.EnvFiles).toBe(true);
});

test('what cannot be honoured stops the start, and is named', async () => {
  const refusal = (options) => expect(startCluster(options)).rejects;
  await refusal({ featureGates: { CBORServingAndStorage: true } }).toThrow('CBORServingAndStorage=true');
  await refusal({ featureGates: { AllAlpha: true } }).toThrow('CBORServingAndStorage=true');
  await refusal({ runtimeConfig: { 'api/all': true } }).toThrow('internal.apiserver.k8s.io/v1alpha1/storageversions');
  await refusal({ runtimeConfig: { 'rbac.authorization.k8s.io/v1': false } }).toThrow(
    'rbac.authorization.k8s.io/v1=false',
  );
  await refusal({ featureGates: { ImageVolume: 'true' } }).toThrow('featureGates must be');
});

test('the narrowest switch decides', async () => {
  const { apis } = await withFlags('', 'batch/v1/jobs=true,batch/v1=false,api/beta,storage.k8s.io/v1beta1=false');
  expect(apis['batch/v1']).toEqual({ jobs: 'Job' });
  expect(apis).toHaveProperty(['resource.k8s.io/v1beta2']);
  expect(apis).not.toHaveProperty(['storage.k8s.io/v1beta1']);
});

test('a whole cluster runs without the APIs that are switched off', async () => {
  const runtimeConfig = { 'batch/v1': false, 'autoscaling/v2': false, 'resource.k8s.io/v1': false, 'policy/v1': false };
  const { client, settled, clock } = await runningCluster({ runtimeConfig, featureGates: { NodeLogQuery: true } });
  await expect(client.resource('batch/v1', 'Job').list()).rejects.toThrow('no matches for kind');
  const pods = client.resource('v1', 'Pod');
  await pods.create({ metadata: { name: 'a' }, spec: { containers: [{ name: 'a', image: 'a' }] } });
  await settled();
  await clock.advance('1h');
  expect((await pods.get({ name: 'a' })).status.phase).toBe('Running');
});

test('the table of gates in the manual is that of the code', async () => {
  expect(TABLE.exec(fs.readFileSync(PAGE, 'utf8'))[0]).toBe(await gateTable());
});
