// For tests whose pods really run: as host processes anywhere, and in containers inside tools/container-lab.

import { execFileSync } from 'node:child_process';
import { probeIsolation } from '../../src/runtime/process/container.ts';
import { describeIf } from './systems.ts';

export const { LAB, CRI_ENDPOINT, NODE_IP } = process.env;
export const IMAGE = 'localhost/busybox:1';
export const CRI = { runtime: 'cri', criEndpoint: CRI_ENDPOINT };
export const CRI_FLAGS = ['--runtime', 'cri', '--cri-endpoint', CRI_ENDPOINT];

/** Whether a host process can be shown its volumes here. */
export const hasNamespaces = process.platform === 'linux' && Boolean(await probeIsolation());
export const describeHostProcesses = describeIf(hasNamespaces, "it needs Linux's user namespaces");

/** Ends a script by waiting until it is asked to stop. */
export const STAY = 'trap "exit 0" TERM; while :; do sleep 0.1; done';

export const shell = (name, script, fields = {}) => ({ name, image: IMAGE, command: ['sh', '-c', script], ...fields });

export const scriptPod = (name, script, fields = {}, container = {}) => ({
  metadata: { name, labels: { app: name } },
  spec: { containers: [shell('app', script, container)], terminationGracePeriodSeconds: 3, ...fields },
});

export const podNamed = (name) => ({ apiVersion: 'v1', kind: 'Pod', name });

export const ctr = (...args) =>
  execFileSync('ctr', ['--address', `${LAB}/containerd.sock`, '-n', 'k8s.io', ...args], { encoding: 'utf8' });
