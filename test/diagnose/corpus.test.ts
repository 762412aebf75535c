import path from 'node:path';
import { afterAll, describe, expect, test } from 'vitest';
import { groupBy } from '../../src/base/group-by.ts';
import { chainOf, diagnosePaths } from '../harness/diagnosis.ts';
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
    expect(
      grave(await verdictOn(cluster))
        .map(brief)
        .sort(),
    ).toEqual([
      'deletion-stuck ConfigMap bad/stuck',
      'missing-reference PersistentVolumeClaim bad/no-class',
      'missing-reference Pod bad/no-secret-volume',
      'not-ready Pod bad/never-ready',
      'pods-refused Deployment tight/over-quota',
      'rbac-forbidden Pod bad/forbidden',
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
    ['cluster-info-dump.txt', ['oom-killed', 'crash-loop F1'], /shop\/web-1/],
    ['describe-oom.txt', ['oom-killed', 'crash-loop F1'], /21:33:08.*limit of 90Mi/],
    ['etcd-quota-full.log', ['etcd-full', 'leader-election-lost F1'], /NOSPACE/],
    [
      'journald-k3s-slow-disk.log',
      ['storage-stall', 'leader-election-lost F1', 'service-exit F2'],
      /^2025-03-03T08:12.*fdatasync/,
    ],
    ['kubectl-webhook-bad-ca.txt', ['webhook-unavailable'], /unknown authority.*caBundle/],
    ['kubelet.log', ['crash-loop', 'image-pull'], /shop\/web-0/],
    ['lease-forbidden.log', ['rbac-forbidden'], /shop:operator.*get leases/],
    ['pod-liveness-kill.yaml', ['probe-kill'], /liveness probe.*500/],
    ['pod-unschedulable.json', ['unschedulable'], /Insufficient memory/],
  ])('%s shows its cause', async (name, chain, words) => {
    const result = await diagnosePaths([caseFile(`failures/${name}`)]);
    expect(chainOf(result)).toEqual(chain);
    expect(grave(result)).toEqual(result.findings);
    const [{ start, summary, advice }] = result.findings;
    expect(`${start} ${summary} ${advice}`).toMatch(words);
  });

  test('a slow program is no stall', async () => {
    expect(await diagnosePaths([caseFile('failures/not-a-stall.log')])).toMatchObject({ findings: [], notes: [] });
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
