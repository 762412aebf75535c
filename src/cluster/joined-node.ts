import fs from 'node:fs';
import path from 'node:path';
import { systemClock } from '../base/clock.ts';
import type { Log } from '../base/log.ts';
import { createEnvironment } from '../client/environment.ts';
import { remoteApi } from '../client/http/index.ts';
import { type NodeAgent, startNode } from '../node/index.ts';
import { serveNode } from '../node/server.ts';
import { createAuthority, issueServingCertificate } from '../pki/certificates.ts';
import { routableAddress } from '../runtime/host.ts';
import { simulatedRuntime } from '../runtime/simulated/index.ts';
import { lockDirectory } from '../storage/disk/lock.ts';
import { credentialsFor, type JoinConfiguration } from './node-credentials.ts';
import { openRuntime, type RuntimeChoice } from './runtimes.ts';

export interface JoinOptions extends JoinConfiguration, Omit<RuntimeChoice, 'directory'> {
  name: string;
  dataDir: string;
  port: number;
}

const CREDENTIALS = '.credentials.json';

/** Resolves to what releases it. */
async function takeDirectory(directory: string): Promise<() => void> {
  const refusal = (why: string): Error => new Error(`cannot use the data directory ${path.resolve(directory)}: ${why}`);
  fs.mkdirSync(directory, { recursive: true, mode: 0o700 });
  const unlock = await lockDirectory(directory);
  if (!unlock) throw refusal('it is locked by another running node or cluster');
  // A node has its credentials before it makes anything else.
  const names = fs.readdirSync(directory);
  if (!names.includes('nodes') || names.some((name) => name.endsWith(CREDENTIALS))) return unlock;
  unlock();
  throw refusal("it holds nodes, which is not a joined node's; choose an empty or new folder");
}

/** Runs one node for a cluster elsewhere, until the signal aborts. Resolves once it is ready, to what finishes the stop. */
export async function joinCluster(options: JoinOptions, log: Log, signal: AbortSignal): Promise<() => Promise<void>> {
  const unlock = await takeDirectory(options.dataDir);
  try {
    const agent = await startAgent(options, log, signal);
    return () => agent.close(false).finally(unlock);
  } catch (error) {
    unlock();
    throw error;
  }
}

async function startAgent(options: JoinOptions, log: Log, signal: AbortSignal): Promise<NodeAgent> {
  const { name, dataDir, port } = options;
  const { hostname, port: serverPort } = new URL(options.server);
  const apiServer = { host: hostname.replace(/[[\]]/g, ''), port: Number(serverPort || 443) };
  const address =
    options.address ??
    (/^(127\.|localhost$)/.test(hostname) && options.runtime !== 'cri' ? '127.0.0.1' : routableAddress());
  const access = await credentialsFor(name, options, path.join(dataDir, `${name}${CREDENTIALS}`), signal);
  const { clientFor } = remoteApi(access, signal);
  const environment = createEnvironment({
    clientFor: ({ agent }) => clientFor(agent),
    fieldSelectors: { Pod: `spec.nodeName=${name}` },
    clock: systemClock,
    log,
    signal,
  });

  let agent: NodeAgent | undefined;
  const servingPort = await serveNode({
    name,
    host: address,
    port,
    serving: issueServingCertificate(createAuthority(), name, [name, address]),
    clientCa: access.ca,
    client: clientFor('kubelet'),
    api: () => agent,
    pod: (key) => environment.informers.of('v1', 'Pod').get(key),
    signal,
  });
  const runtime = await openRuntime(
    { ...options, address, directory: () => path.resolve(dataDir, 'nodes') },
    environment,
    simulatedRuntime(environment.clock),
  );
  agent = await startNode(environment, {
    name,
    index: 0,
    runtime,
    apiServer,
    remote: { host: address, port: servingPort },
  });
  return agent;
}
