import fs from 'node:fs';
import type { Socket } from 'node:net';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { DEFAULT_VERSION, VERSION_CHOICES, VERSIONS, versionNamed } from '../../api/version.ts';
import { messageOf } from '../../base/log.ts';
import { interruption } from '../lifetime.ts';
import { complain, say } from '../output.ts';
import { Flags } from './flags.ts';
import { connectToEtcd, type Report } from './link.ts';
import { settingsOf } from './settings.ts';

/** Upstream waits as long for an etcd that is not up yet. */
const ETCD_PATIENCE_MS = 20_000;
const RECONNECT_MS = 50;

async function connect(url: string, signal: AbortSignal, deadline: number): Promise<Socket | undefined> {
  while (!signal.aborted) {
    try {
      return await connectToEtcd(url, AbortSignal.any([signal, AbortSignal.timeout(ETCD_PATIENCE_MS)]));
    } catch (cause) {
      const isDown = ['ECONNREFUSED', 'ECONNRESET'].includes((cause as NodeJS.ErrnoException).code ?? '');
      if (!signal.aborted && (!isDown || Date.now() > deadline))
        throw new Error(`--etcd-servers must name the etcd from the same folder as this program: ${messageOf(cause)}`, {
          cause,
        });
      await sleep(RECONNECT_MS);
    }
  }
  return undefined;
}

/** Resolves when the API server has stopped. */
async function relay(socket: Socket, signal: AbortSignal): Promise<void> {
  const hangUp = (): unknown => socket.end();
  signal.addEventListener('abort', hangUp);
  const lines = createInterface({ input: socket.on('error', () => lines.close()) }).on('error', () => {});
  try {
    for await (const line of lines) {
      const { isReady, stdout, stderr, failure }: Report = JSON.parse(line);
      if (failure) throw new Error(failure);
      if (stdout) process.stdout.write(stdout);
      if (stderr) process.stderr.write(stderr);
      // `coracle envtest -- COMMAND` counts these.
      if (isReady && process.env.CORACLE_ENVTEST_STARTS) fs.appendFileSync(process.env.CORACLE_ENVTEST_STARTS, '.');
    }
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ECONNRESET') throw error;
  } finally {
    signal.removeEventListener('abort', hangUp);
    socket.destroy();
  }
}

/** The stand-in for kube-apiserver. It outlives a restart of etcd, but does not serve meanwhile. */
export async function runApiServer(args: readonly string[]): Promise<void> {
  const flags = new Flags(args);
  const version = versionNamed(process.env.CORACLE_KUBERNETES_VERSION || DEFAULT_VERSION);
  if (!version) throw new Error(`CORACLE_KUBERNETES_VERSION must be ${VERSION_CHOICES}`);
  if ((flags.text('version') ?? 'false') !== 'false') {
    say(`Kubernetes ${VERSIONS[version]}`);
    return complain("this is Coracle's stand-in for kube-apiserver");
  }
  const interrupted = interruption(true);
  const [etcd] = flags.list('etcd-servers') ?? [];
  const settings = await settingsOf(flags, version);
  if (!etcd) throw new Error('--etcd-servers must be specified');
  for (let deadline = Date.now() + ETCD_PATIENCE_MS; ; deadline = Infinity) {
    const socket = await connect(etcd, interrupted, deadline);
    if (!socket) return;
    socket.write(`${JSON.stringify(settings)}\n`);
    await relay(socket, interrupted);
  }
}
