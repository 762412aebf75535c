// What runs inside one tools/container-lab: a cluster of two machines, and the specs that main.ts gives it.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { importImages, startSecondMachine } from '../harness/second-machine.ts';
import { startCoracle } from './coracle.ts';
import { buildImages } from './images.ts';
import { saveResult } from './results.ts';
import { startControl } from './upstream.ts';
import { runWorker } from './worker.ts';

const { LAB: lab } = process.env;
if (!lab) throw new Error('run this inside tools/container-lab');
const { suite, target, specs, width, results, logs } = JSON.parse(fs.readFileSync(process.argv[2], 'utf8'));
process.env.TMPDIR = lab;
fs.mkdirSync(logs, { recursive: true });
// On a busy machine, the lab's cgroup would otherwise get the CPU of a single process, however wide it runs.
fs.writeFileSync('/sys/fs/cgroup/cpu/cpu.shares', String(1024 * Math.ceil(width / 4)));
// Pods on the host's network get this file.
fs.writeFileSync(`${lab}/hosts`, '127.0.0.1 localhost lab\n');
execFileSync('mount', ['--bind', `${lab}/hosts`, '/etc/hosts']);

const second = await startSecondMachine();
const archive = buildImages(suite, lab);
for (const machine of [lab, second.folder]) importImages(machine, archive);
const kubeconfig = await (target === 'upstream' ? startControl : startCoracle)(lab, second, logs);

function report(spec, outcome) {
  saveResult(results, spec, outcome);
  console.log(`${target} ${outcome.failure ? 'FAIL' : 'pass'} ${outcome.seconds}s ${spec.name}`);
}

async function work() {
  while (specs.length > 0) await runWorker({ suite, kubeconfig, lab }, specs, report);
}

await Promise.all(Array.from({ length: width }, work));
// The lab's end takes every process in it along.
process.exit(0);
