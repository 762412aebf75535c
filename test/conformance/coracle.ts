import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { COMMAND } from '../../tools/launch.ts';
import { HERE, INSIDE } from '../harness/second-machine.ts';
import { background, until, untilSchedulable } from './programs.ts';

/** Starts the built command on both machines, as a user would, and returns the path of a kubeconfig. */
export async function startCoracle(lab, second, logs) {
  const kubeconfig = `${lab}/kubeconfig`;
  const coracle = [process.execPath, COMMAND];
  const runtime = ['--runtime=cri', `--cri-endpoint=${lab}/containerd.sock`];
  const flags = [`--data-dir=${lab}/data`, `--kubeconfig=${kubeconfig}`, `--bind=${HERE}`, ...runtime];
  background(`${logs}/node-1.log`, [...coracle, 'up', ...flags]);
  await until('coracle up', () => fs.existsSync(kubeconfig));

  const invite = [COMMAND, 'node', 'invite', `--kubeconfig=${kubeconfig}`];
  const [, ...joinConfiguration] = execFileSync(process.execPath, invite, { encoding: 'utf8' }).trim().split(' ');
  const join = [...coracle, ...joinConfiguration, '--name=node-2', ...second.nodeFlags];
  background(`${logs}/node-2.log`, ['nsenter', ...INSIDE, ...join]);
  await untilSchedulable(kubeconfig, 'node-2');
  return kubeconfig;
}
