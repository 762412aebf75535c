import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { COMMAND } from '../../tools/launch.ts';
import { CRI, LAB } from '../harness/lab.ts';
import { clientOf, succeed } from '../harness/programs.ts';
import { runningCluster } from '../harness/running-cluster.ts';
import { apply, checkStreams, service, webPod } from '../harness/streams.ts';

const [HERE, THERE] = ['10.201.0.1', '10.201.0.2'];
const INSIDE = ['--net=/run/netns/second'];

/** Another machine: a network namespace on a wire to this one, with a containerd that is told its pod range. */
async function secondMachine() {
  const folder = `${LAB}/second`;
  fs.mkdirSync(`${folder}/cni`, { recursive: true });
  const network = fs.readFileSync(`${LAB}/cni/10-lab.conflist`, 'utf8');
  fs.writeFileSync(`${folder}/template`, network.replace('10.244.0.0/24', '{{.PodCIDR}}').replace('"lab"', '"second"'));
  const config = fs.readFileSync(`${LAB}/containerd.toml`, 'utf8').replaceAll(LAB, folder);
  fs.writeFileSync(`${folder}/config.toml`, `${config}    conf_template = "${folder}/template"\n`);
  const wiring = `ip netns add second; ip link add wire type veth peer wire netns second; ip addr add ${HERE}/24 dev wire
    ip link set wire up; ip -n second addr add ${THERE}/24 dev wire; ip -n second link set wire up; ip -n second link set lo up`;
  execFileSync('sh', ['-ec', wiring]);
  const containerd = spawn('nsenter', [...INSIDE, 'containerd', '--config', `${folder}/config.toml`], {
    stdio: 'ignore',
  });
  onTestFinished(() => containerd.kill());
  await expect.poll(() => fs.existsSync(`${folder}/containerd.sock`), { timeout: 10_000 }).toBe(true);
  for (const image of ['busybox', 'pause'])
    execFileSync('ctr', [
      '--address',
      `${folder}/containerd.sock`,
      '-n',
      'k8s.io',
      'images',
      'import',
      `${LAB}/${image}.tar`,
    ]);
  return ['--cri-endpoint', `${folder}/containerd.sock`, '--data-dir', `${folder}/data`];
}

test.runIf(LAB)(
  'a second node joins from another network, and pods reach each other',
  { timeout: 180_000 },
  async () => {
    const flags = await secondMachine();
    const cluster = await runningCluster({ ...CRI, bind: HERE });
    const kubectl = clientOf('kubectl', cluster);
    const [, ...invitation] = (
      await succeed(process.execPath, [COMMAND, 'node', 'invite', '--kubeconfig', cluster.kubeconfigPath])
    )
      .trim()
      .split(' ');
    const agent = spawn('nsenter', [...INSIDE, process.execPath, COMMAND, ...invitation, '--name', 'second', ...flags]);
    onTestFinished(() => agent.kill());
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
    expect([await kubectl('exec near -- wget -qO- on-second:8000'), complaints]).toEqual(['on-second\n', '']);
  },
);
