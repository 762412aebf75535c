// How fast, and in how much memory, `coracle diagnose` reads a gigabyte of log: `npm run bench:diagnose`.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import { COMMAND } from '../tools/launch.ts';
import { peakMiB } from './processes.ts';

const BYTES = 1e9;
const LEASE = '/apis/coordination.k8s.io/v1/namespaces/kube-system/leases';

/** Three lines in a hundred have words that diagnosis looks for, and each names another object. */
function line(index: number): string {
  const time = new Date(Date.UTC(2026, 2, 9) + index * 10).toISOString();
  const klog = `${time.slice(5, 7)}${time.slice(8, 10)} ${time.slice(11, 23)}000       1`;
  const request = (verb: string): string =>
    `I${klog} httplog.go:134] "HTTP" verb="${verb}" URI="/api/v1/namespaces/shop/pods/web-${index}" latency="2.1ms" userAgent="kubelet/v1.34.3" audit-ID="${index}" resp=200\n`;
  if (index % 100 === 0)
    return `I${klog} trace.go:236] Trace[${index}]: "Update" url:${LEASE}/l-${index % 7},verb:PUT (09-Mar-2026 ${time.slice(11, 23)}) (total time: 612ms):\n`;
  if (index % 100 < 3) return request('PUT');
  if (index % 3 > 0) return request('GET');
  return `{"level":"info","ts":"${time}","msg":"Reconciling","controller":"cart","name":"cart-${index}","reconcileID":"${index}"}\n`;
}

const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'coracle-bench-'));
try {
  const file = path.join(folder, 'log');
  let size = 0;
  for (let index = 0; size < BYTES; index += 10_000) {
    const block = Array.from({ length: 10_000 }, (_, offset) => line(index + offset)).join('');
    fs.appendFileSync(file, block);
    size += block.length;
  }
  const began = performance.now();
  const child = spawn(process.execPath, [COMMAND, 'diagnose', '--json', file], { stdio: ['ignore', 'pipe', 'ignore'] });
  let peak = 0;
  const sampling = setInterval(() => {
    peak = Math.max(peak, peakMiB(child.pid ?? 0));
  }, 20);
  const [report] = await Promise.all([text(child.stdout), once(child, 'exit').then(() => clearInterval(sampling))]);
  if (JSON.parse(report).findings[0]?.kind !== 'slow-requests') throw new Error('the slow requests were not found');
  console.log(`${Math.round(size / 1000 / (performance.now() - began))} MB/s, in at most ${Math.round(peak)} MiB`);
} finally {
  fs.rmSync(folder, { recursive: true });
}
