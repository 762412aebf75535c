import { execFile } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { onTestFinished } from 'vitest';
import { launchCoracle } from '../../tools/launch.ts';
import { upstreamBinary } from '../../tools/upstream/binaries.ts';
import { inspectOutput } from './defects.ts';

/** A folder that is removed after the test. It has its real name, which on macOS and Windows `tmpdir` may not give. */
export function scratchFolder() {
  const folder = fs.realpathSync.native(fs.mkdtempSync(path.join(os.tmpdir(), 'coracle-test-')));
  onTestFinished(() => fs.rmSync(folder, { recursive: true, force: true, maxRetries: 5 }));
  return folder;
}

/** Resolves to `{ code, stdout, stderr }`, whatever the exit code. */
export function run(file, args, { input = '', ...options } = {}) {
  return new Promise((resolve) => {
    const child = execFile(
      file,
      args,
      { maxBuffer: 2 ** 26, timeout: 240_000, ...options },
      (error, stdout, stderr) => {
        inspectOutput(stderr);
        resolve({ code: error ? (error.code ?? error.signal) : 0, stdout, stderr });
      },
    );
    child.stdin.on('error', () => {}).end(input);
  });
}

/** Resolves to standard output, and rejects unless the program succeeds. */
export async function succeed(file, args, options) {
  const { code, stdout, stderr } = await run(file, args, options);
  if (code !== 0) throw new Error(`${path.basename(file)} ${args.join(' ')} exited with ${code}: ${stderr}${stdout}`);
  return stdout;
}

/** The built `coracle up`, stopped after the test. */
export async function up(...flags) {
  const cluster = await launchCoracle(flags);
  onTestFinished(async () => {
    await cluster.stop('SIGKILL');
    inspectOutput(cluster.output());
  });
  return cluster;
}

/** Upstream's kubectl or helm, with a home of its own. A command is one string, or a list where it has spaces. */
export function clientOf(name, { kubeconfigPath }) {
  const env = { PATH: process.env.PATH, HOME: scratchFolder(), KUBECONFIG: kubeconfigPath };
  const call = (how) => (command, options) =>
    how(upstreamBinary(name), Array.isArray(command) ? command : command.split(' '), {
      ...options,
      env: { ...env, ...options?.env },
    });
  return Object.assign(call(succeed), { attempt: call(run), env });
}
