// Another machine inside tools/container-lab: a network namespace on a wire to the lab's, with its own containerd.
import { execFileSync, spawn } from 'node:child_process';
import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';

/** The addresses of the wire's ends. */
export const HERE = '10.201.0.1';
export const THERE = '10.201.0.2';
/** The arguments of `nsenter` that run a command on the second machine. */
export const INSIDE = ['--net=/run/netns/second'];

export const importImages = (folder, archive) =>
  execFileSync('ctr', ['--address', `${folder}/containerd.sock`, '-n', 'k8s.io', 'images', 'import', archive]);

/** Its containerd has the lab's images, listens in `folder`, and waits to be told its pod range. */
export async function startSecondMachine() {
  const { LAB } = process.env;
  if (!LAB) throw new Error('run this inside tools/container-lab');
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
  for (const deadline = Date.now() + 60_000; !fs.existsSync(`${folder}/containerd.sock`); await sleep(50)) {
    if (containerd.exitCode !== null || Date.now() > deadline) throw new Error('the second containerd did not start');
  }
  for (const image of ['busybox', 'pause']) importImages(folder, `${LAB}/${image}.tar`);
  return {
    folder,
    nodeFlags: ['--cri-endpoint', `${folder}/containerd.sock`, '--data-dir', `${folder}/data`],
    stop: () => void containerd.kill(),
  };
}
