import fs from 'node:fs';
import { onTestFinished, test } from 'vitest';
import { startKubelet } from '../../tools/upstream/kubelet.ts';
import { LAB } from '../harness/lab.ts';
import { scratchFolder } from '../harness/programs.ts';
import { runningCluster } from '../harness/running-cluster.ts';
import { checkStreams } from '../harness/streams.ts';

test.runIf(LAB)("upstream's kubelet joins, and its pod has logs and streams", { timeout: 180_000 }, async () => {
  const cluster = await runningCluster({ nodes: 0 });
  const kubeconfig = `${scratchFolder()}/kubeconfig`;
  fs.writeFileSync(kubeconfig, cluster.kubeconfigFor({ user: 'system:node:real', groups: ['system:nodes'] }));
  onTestFinished(await startKubelet(kubeconfig, 'real'));
  await checkStreams(cluster, 'real');
});
