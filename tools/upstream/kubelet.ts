import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { upstreamBinary } from './binaries.ts';
import { connect } from './connection.ts';

/** Runs upstream's kubelet until its Node can take pods, and returns a way to stop it. */
export async function startKubelet(kubeconfigPath: string, name: string): Promise<() => Promise<void>> {
  const { LAB: lab, NODE_IP: address } = process.env;
  if (!lab) throw new Error('a kubelet changes the whole machine: run this inside tools/container-lab');
  const log = fs.openSync(path.join(lab, 'kubelet.log'), 'w');
  const flags = [
    `--config=${lab}/kubelet.yaml`,
    `--kubeconfig=${kubeconfigPath}`,
    `--hostname-override=${name}`,
    `--node-ip=${address}`,
    '--cluster-dns=169.254.20.10',
    '--cluster-domain=cluster.local',
    '--volume-stats-agg-period=1s',
  ];
  const child = spawn(upstreamBinary('kubelet'), flags, { stdio: ['ignore', log, log] });
  const exited = once(child, 'exit');
  const connection = connect(fs.readFileSync(kubeconfigPath, 'utf8'));
  for (const deadline = Date.now() + 60_000; ; await sleep(100)) {
    const { status, body } = await connection.send('GET', `/api/v1/nodes/${name}`);
    if (status === 200 && !JSON.parse(String(body)).spec.taints) break;
    if (child.exitCode === null && Date.now() < deadline) continue;
    child.kill('SIGKILL');
    throw new Error(
      `the kubelet did not become ready: ${fs.readFileSync(path.join(lab, 'kubelet.log'), 'utf8').slice(-2000)}`,
    );
  }
  connection.close();
  return async () => {
    child.kill('SIGKILL');
    await exited;
  };
}
