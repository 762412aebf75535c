import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { expect, onTestFinished, test } from 'vitest';
import { unmountVolumes } from '../../src/runtime/tmpfs.ts';
import { COMMAND } from '../../tools/launch.ts';
import { CRI, LAB } from '../harness/lab.ts';
import { clientOf, succeed } from '../harness/programs.ts';
import { runningCluster } from '../harness/running-cluster.ts';
import { HERE, INSIDE, startSecondMachine } from '../harness/second-machine.ts';
import { apply, checkStreams, service, webPod } from '../harness/streams.ts';

test.runIf(LAB)(
  'a second node joins from another network, and pods reach each other',
  { timeout: 180_000 },
  async () => {
    const { nodeFlags: flags, stop } = await startSecondMachine();
    onTestFinished(stop);
    const cluster = await runningCluster({ ...CRI, bind: HERE });
    const kubectl = clientOf('kubectl', cluster);
    const [, ...joinConfiguration] = (
      await succeed(process.execPath, [COMMAND, 'node', 'invite', '--kubeconfig', cluster.kubeconfigPath])
    )
      .trim()
      .split(' ');
    const agent = spawn('nsenter', [
      ...INSIDE,
      process.execPath,
      COMMAND,
      ...joinConfiguration,
      '--name',
      'second',
      ...flags,
    ]);
    onTestFinished(async () => {
      agent.kill();
      await unmountVolumes(flags.at(-1));
    });
    let complaints = '';
    agent.stderr.on('data', (text) => {
      complaints += text;
    });
    expect(
      String(await Promise.race([once(agent.stdout, 'data'), once(agent, 'close').then(() => complaints)])),
    ).toContain('Node second is ready');

    await checkStreams(cluster, 'second');
    await apply(kubectl, webPod('near', { nodeName: 'node-1' }), service('near', 'near'));
    await kubectl('wait pod/near --for condition=Ready');
    await expect
      .poll(() => kubectl('exec on-second -c app -- wget -qO- near:8000'), { timeout: 10_000 })
      .toBe('near\n');
    // The machines' own addresses lie among those that pod ranges are taken from, as on some clouds.
    await apply(kubectl, service('outer', 'on-second', { type: 'NodePort' }));
    const nodePort = await kubectl('get service outer -o jsonpath={.spec.ports[0].nodePort}');
    await expect
      .poll(() => kubectl(`exec on-second -c app -- timeout 2 wget -qO- ${HERE}:${nodePort}`), { timeout: 20_000 })
      .toBe('on-second\n');
    expect([await kubectl('exec near -- wget -qO- on-second:8000'), complaints]).toEqual(['on-second\n', '']);
  },
);
