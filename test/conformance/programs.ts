// Programs that live as long as the lab does.
import { execFileSync, spawn } from 'node:child_process';
import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { upstreamBinary } from '../../tools/upstream/binaries.ts';

export function background(logFile, [command, ...args], options = {}) {
  const log = fs.openSync(logFile, 'w');
  const child = spawn(command, args, { stdio: ['ignore', log, log], ...options });
  fs.closeSync(log);
  return child;
}

export async function until(what, isDone) {
  for (const deadline = Date.now() + 180_000; !isDone(); await sleep(1000)) {
    if (Date.now() > deadline) throw new Error(`gave up waiting for ${what}`);
  }
}

export function untilSchedulable(kubeconfig, name) {
  const args = [`--kubeconfig=${kubeconfig}`, 'get', 'node', name, '--ignore-not-found', '--output=json'];
  return until(`the node ${name}`, () => {
    const { spec } = JSON.parse(execFileSync(upstreamBinary('kubectl'), args, { encoding: 'utf8' }) || '{}');
    return spec?.podCIDR && !spec.taints;
  });
}
