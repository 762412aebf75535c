import path from 'node:path';
import { afterAll, describe, expect, test } from 'vitest';
import { groupBy } from '../../src/base/group-by.ts';
import { diagnosePaths } from '../harness/diagnosis.ts';
import { corpus, corpusFiles, objectsIn, SKIP_NOTE } from '../harness/shared.ts';
import { grave, object, reusedCluster, verdictOn } from './apps.ts';

const { cluster, holding } = await reusedCluster();
afterAll(() => cluster.stop());

const caseFile = (name) => path.join(corpus, '../cases', name);
const brief = ({ kind, subjects }) => `${kind} ${subjects[0]}`;

function install(files) {
  const objects = files.flatMap(objectsIn);
  const names = new Set(objects.flatMap(({ metadata }) => metadata?.namespace ?? []));
  const first = ({ kind }) => Number(!/^(ServiceAccount|StorageClass|Namespace)$/.test(kind));
  return holding(
    [...[...names].map((name) => object('v1', 'Namespace', name)), ...objects.sort((a, b) => first(a) - first(b))],
    true,
  );
}

describe.runIf(corpus)(`other people's apps${SKIP_NOTE}`, () => {
  test('each fault of the broken apps is one finding', async () => {
    await holding(objectsIn(caseFile('failures/nine-failures.yaml')));
    await cluster.client.resource('v1', 'ConfigMap').delete({ namespace: 'bad', name: 'stuck' });
    // The fault of the pod `forbidden` is in its log, and not in any object.
    expect(
      grave(await verdictOn(cluster))
        .map(brief)
        .filter((each) => !each.includes('forbidden'))
        .sort(),
    ).toEqual([
      'deletion-stuck ConfigMap bad/stuck',
      'missing-reference PersistentVolumeClaim bad/no-class',
      'missing-reference Pod bad/no-secret-volume',
      'not-ready Pod bad/never-ready',
      'pods-refused Deployment tight/over-quota',
      'start-error Pod bad/no-secret-env',
      'start-error Pod bad/pull',
      'unschedulable Pod bad/huge',
    ]);
    const stuck = await holding(objectsIn(caseFile('manifests/stuck-but-diagnosed-healthy.yaml')));
    expect(stuck.findings.map(brief).sort()).toEqual([
      'missing-reference Deployment default/no-account',
      'missing-reference Pod default/no-secret',
      'unschedulable Pod default/too-big',
    ]);
  });

  test.each([
    ['pod-liveness-kill.yaml', 'probe-kill'],
    ['pod-unschedulable.json', 'unschedulable'],
  ])('%s shows its cause', async (name, kind) => {
    expect((await diagnosePaths([caseFile(`failures/${name}`)])).findings).toMatchObject([
      { kind, severity: 'warning' },
    ]);
  });

  test('the charts have no warning, installed or as files', async () => {
    for (const file of corpusFiles('manifests', /\.yaml$/)) {
      expect(grave(await install([file]))).toEqual([]);
      expect(grave(await diagnosePaths([file]))).toEqual([]);
    }
  });

  // Most of the examples leave a Secret or a class for the reader to make, or are alternatives that share a host port.
  test('the examples have only the warnings that were found to be true', { timeout: 60_000 }, async () => {
    const installed = [];
    const asFiles = [];
    for (const files of groupBy(corpusFiles('examples', /\.(ya?ml|json)$/), path.dirname).values()) {
      installed.push(...grave(await install(files)));
      asFiles.push(...grave(await diagnosePaths(files)));
    }
    const counts = [...groupBy(installed, ({ kind }) => kind.replace('start-error', 'missing-reference'))];
    expect(Object.fromEntries(counts.map(([kind, { length }]) => [kind, length]))).toEqual({
      'claim-unbound': 2,
      'missing-reference': 24,
      'selects-nothing': 2,
      unschedulable: 5,
      'wrong-port': 1,
    });
    expect(asFiles.map(brief)).toEqual(['wrong-port Service flocker-ghost']);
  });
});
