import { spawn } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { upstreamBinary } from '../../tools/upstream/binaries.ts';
import { upstreamMode } from '../harness/compare.ts';
import { clientOf, scratchFolder, up } from '../harness/programs.ts';

const HELLO = fs.readFileSync('examples/hello.yaml', 'utf8');
const configMap = (name, value) => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name, labels: { set: 'a' } },
  data: { value },
});
const listOf = (...items) => JSON.stringify({ apiVersion: 'v1', kind: 'List', items });

describe.runIf(upstreamMode)('stock kubectl', { timeout: 120_000 }, () => {
  test('rolls out Deployments, which survive kill -9', async () => {
    const dataDir = path.join(scratchFolder(), 'data');
    const first = await up('--data-dir', dataDir, '--nodes', '2');
    let kubectl = clientOf('kubectl', first);
    const watcher = spawn(upstreamBinary('kubectl'), ['get', 'pods', '-w'], { env: kubectl.env });
    onTestFinished(() => watcher.kill());
    let watched = '';
    watcher.stdout.on('data', (chunk) => {
      watched += chunk;
    });

    expect(await kubectl('create deployment web --image=nginx --replicas=2')).toBe('deployment.apps/web created\n');
    expect(await kubectl('apply -f -', { input: HELLO })).toBe('deployment.apps/hello created\n');
    expect(await kubectl('apply -f -', { input: HELLO })).toBe('deployment.apps/hello unchanged\n');
    expect(await kubectl('apply -f -', { input: HELLO.replace('1.29', '1.30') })).toBe(
      'deployment.apps/hello configured\n',
    );
    expect(await kubectl('apply --server-side -f -', { input: HELLO })).toBe(
      'deployment.apps/hello serverside-applied\n',
    );
    expect(await kubectl('scale deployment web --replicas=4')).toBe('deployment.apps/web scaled\n');
    for (const name of ['web', 'hello'])
      expect(await kubectl(`rollout status deployment/${name}`)).toContain('successfully rolled out');
    expect(await kubectl('describe deployment web')).toMatch(
      /4 desired \| 4 updated \| 4 total \| 4 available[\s\S]*ScalingReplicaSet/,
    );
    expect(await kubectl('describe pods')).toMatch(/Scheduled[\s\S]*Started/);
    expect(await kubectl('describe nodes')).toMatch(/Ready +True/);
    await expect.poll(() => watched).toMatch(/^NAME +READY +STATUS[\s\S]*web-\S+ +1\/1 +Running/);
    await expect
      .poll(async () => (await kubectl('get pods -o name')).trim().split('\n'), { timeout: 20_000 })
      .toHaveLength(7);
    const state =
      'get deployments,replicasets,pods -o custom-columns=:.metadata.name,:.metadata.uid,:.status.readyReplicas,:.status.phase,:.status.podIP';
    const before = await kubectl(state);

    await first.stop('SIGKILL');
    kubectl = clientOf('kubectl', await up('--data-dir', dataDir));
    expect(await kubectl(state)).toBe(before);
    expect((await kubectl('get pods')).match(/1\/1 +Running/g)).toHaveLength(7);
    expect(await kubectl('delete deployment web hello')).toContain('deleted');
    await expect.poll(() => kubectl('get replicasets,pods -o name'), { timeout: 20_000 }).toBe('');
  });

  test('explains, diffs, edits, prunes and refuses', async () => {
    const kubectl = clientOf('kubectl', await up('--api-only'));
    expect(await kubectl('explain deployment.spec.replicas')).toMatch(/FIELD: replicas <integer>[\s\S]*desired pods/);
    expect(await kubectl('explain pod.spec.containers --output=plaintext-openapiv2')).toMatch(
      /image\s+<string>\s+Container image name/,
    );

    await kubectl('apply -f -', { input: listOf(configMap('a', '1'), configMap('b', '1')) });
    const diff = await kubectl.attempt('diff -f -', { input: JSON.stringify(configMap('a', '2')) });
    expect(diff).toMatchObject({ code: 1, stdout: expect.stringMatching(/- {2}value: "1"\n\+ {2}value: "2"/) });
    expect(await kubectl('edit configmap a', { env: { KUBE_EDITOR: 'sed -i s/value:.*/value:\\ edited/' } })).toBe(
      'configmap/a edited\n',
    );
    expect(await kubectl('get configmap a -o jsonpath={.data.value}')).toBe('edited');
    expect(await kubectl('apply --prune -l set=a -f -', { input: listOf(configMap('a', '3')) })).toBe(
      'configmap/a configured\nconfigmap/b pruned\n',
    );

    const typo = await kubectl.attempt('apply -f -', { input: HELLO.replace('replicas', 'replica') });
    expect(typo.stderr).toContain('strict decoding error: unknown field "spec.replica"');
  });
});
