import { expect, test } from 'vitest';
import { upstreamMode } from '../harness/compare.ts';
import { clientOf, up } from '../harness/programs.ts';

test.runIf(upstreamMode)('kubectl drain respects a budget', async () => {
  const kubectl = clientOf('kubectl', await up('--nodes', '2', '--store', 'memory'));
  await kubectl('cordon node-2');
  await kubectl('create deployment web --image app:1 --replicas 2');
  await kubectl('create pdb web --selector app=web --min-available 1');
  await kubectl('rollout status deployment/web');
  const { code, stderr } = await kubectl.attempt('drain node-1 --timeout 2s');
  expect([code, stderr]).toEqual([1, expect.stringContaining("would violate the pod's disruption budget")]);
  expect(await kubectl('get deployment web -o jsonpath={.status.readyReplicas}')).toBe('1');
  await kubectl('uncordon node-2');
  await kubectl('drain node-1');
  expect(await kubectl('get pods -o jsonpath={.items[*].spec.nodeName}')).toBe('node-2 node-2');
});

test.runIf(upstreamMode)('kubectl reads the logs and the usage of a simulated pod', async () => {
  const kubectl = clientOf('kubectl', await up('--store', 'memory'));
  const outcome = ['log=hello', 'cpu=250m', 'memory=64Mi'].map((each) => `--annotations=coracle/${each}`);
  await kubectl(['run', 'web', '--image', 'app:1', ...outcome]);
  await kubectl('wait pod/web --for condition=Ready');
  expect(await kubectl('logs web')).toBe('hello\n');
  expect(await kubectl('top pod --no-headers')).toMatch(/^web +250m +64Mi/);
  expect(await kubectl('top node --no-headers')).toMatch(/^node-1 +250m/);
});
