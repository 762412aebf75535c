// From creating a pod to its being Ready on containerd, each side in a lab of its own: `npm run bench:containers`.
import { execFileSync } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { readAccess } from '../src/client/http/access.ts';
import { remoteApi } from '../src/client/http/index.ts';
import { isPodReady } from '../src/rules/pod-status.ts';
import { launchCoracle } from '../tools/launch.ts';
import { startKubelet } from '../tools/upstream/kubelet.ts';
import { startUpstream } from '../tools/upstream/start.ts';

const PODS = 11;

async function medianMs(kubeconfig: string): Promise<number> {
  const client = remoteApi(readAccess(kubeconfig), new AbortController().signal).clientFor('bench');
  const pods = client.resource('v1', 'Pod');
  while (!(await client.resource('v1', 'ConfigMap').find({ name: 'kube-root-ca.crt' }))) await sleep(200);
  const times: number[] = [];
  while (times.length < PODS) {
    await sleep(300 + 100 * times.length);
    const began = performance.now();
    const containers = [{ name: 'app', image: 'localhost/busybox:1', command: ['sleep', '600'] }];
    const { metadata } = await pods.create({ metadata: { generateName: 'bench-' }, spec: { containers } });
    while (!isPodReady(await pods.get(metadata))) await sleep(10);
    times.push(performance.now() - began);
  }
  return Math.round(times.sort((a, b) => a - b)[PODS >> 1] ?? 0);
}

const [side] = process.argv.slice(2);
if (side) {
  const cluster = await (side === 'upstream'
    ? startUpstream({ controllers: true })
    : launchCoracle(['--runtime', 'cri', '--cri-endpoint', process.env.CRI_ENDPOINT ?? '']));
  if (side === 'upstream') await startKubelet(cluster.kubeconfigPath, 'node-1');
  console.log(`${side}: ${await medianMs(cluster.kubeconfig)} ms, the median of ${PODS} pods`);
  await cluster.stop();
  // The lab ends whatever else is running.
  process.exit();
}
for (const each of ['upstream', 'Coracle'])
  execFileSync('tools/container-lab', ['npx', '--no-install', 'tsx', import.meta.filename, each], { stdio: 'inherit' });
