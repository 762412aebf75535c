import { type ChildProcess, spawn } from 'node:child_process';
import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import https from 'node:https';
import net from 'node:net';
import os from 'node:os';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import type { KubernetesVersion } from '../../src/api/version.ts';
import { upstreamBinary } from './binaries.ts';
import { connect } from './connection.ts';

export interface UpstreamOptions {
  kubernetesVersion?: KubernetesVersion;
  /** Also run kube-controller-manager and kube-scheduler. */
  controllers?: boolean;
  /** They act as the users that kubeadm gives them, and each controller as its own account, in place of as the administrator. */
  ownUsers?: boolean;
  /** The URL of an etcd to use, in place of one of its own. */
  etcd?: string;
  /** CRDs to serve before the controllers start. The garbage collector looks for later ones only twice a minute. */
  definitions?: { metadata: { name: string } }[];
  /** Inside tools/container-lab, an address at which pods and other machines can reach the API server too. */
  advertise?: string;
  apiserverFlags?: string[];
  managerFlags?: string[];
  schedulerFlags?: string[];
}

export interface Upstream {
  url: string;
  kubeconfig: string;
  kubeconfigPath: string;
  /** Holds each program's log. */
  directory: string;
  readyMs: number;
  /** The metrics of kube-controller-manager and kube-scheduler, in Prometheus's text format. */
  controllerMetrics(): Promise<string>;
  pids: number[];
  stop(): Promise<void>;
}

export async function freePort(): Promise<number> {
  const server = net.createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as net.AddressInfo;
  await new Promise((done) => server.close(done));
  return port;
}

async function untilReady(url: string, token: string, children: ChildProcess[]): Promise<void> {
  // The serving certificate does not exist until the server has written it, so this one probe cannot check it.
  const options = { rejectUnauthorized: false, headers: { authorization: `Bearer ${token}` } };
  for (const deadline = Date.now() + 90_000; Date.now() < deadline; await sleep(20)) {
    const dead = children.find((child) => child.exitCode !== null);
    if (dead) throw new Error(`${dead.spawnfile} exited with ${dead.exitCode}`);
    const status = await new Promise((resolve) => {
      https.get(url, options, (response) => resolve(response.resume().statusCode)).on('error', () => resolve(0));
    });
    if (status === 200) return;
  }
  throw new Error(`${url} was not ready within 90 s`);
}

const base64 = (file: string): string => fs.readFileSync(file, 'base64');

async function define(kubeconfig: string, definitions: NonNullable<UpstreamOptions['definitions']>): Promise<void> {
  const connection = connect(kubeconfig);
  const collection = '/apis/apiextensions.k8s.io/v1/customresourcedefinitions';
  try {
    for (const definition of definitions) {
      const { status, body } = await connection.send('POST', collection, definition);
      if (status !== 201) throw new Error(`upstream refused ${definition.metadata.name}: ${body}`);
    }
    const accept = 'application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList';
    for (const deadline = Date.now() + 60_000; Date.now() < deadline; await sleep(50)) {
      const { body } = await connection.send('GET', '/apis', undefined, { accept });
      if (definitions.every(({ metadata }) => body.includes(`"resource":"${metadata.name.split('.')[0]}"`))) return;
    }
    throw new Error('upstream did not serve its CRDs within 60 s');
  } finally {
    connection.close();
  }
}

function metricsAt(port: number, ca: Buffer): Promise<string> {
  return new Promise((resolve, reject) => {
    https.get(`https://127.0.0.1:${port}/metrics`, { ca }, (response) => resolve(text(response))).on('error', reject);
  });
}

/** Runs upstream's etcd and kube-apiserver on loopback: the behaviour to match and the speed to beat. */
export async function startUpstream(options: UpstreamOptions = {}): Promise<Upstream> {
  const { controllers, advertise, apiserverFlags = [], managerFlags = [], schedulerFlags = [] } = options;
  if (advertise && !process.env.LAB) throw new Error('outside tools/container-lab, upstream stays on loopback');
  upstreamBinary('kube-apiserver', options.kubernetesVersion);
  const directory = fs.mkdtempSync(path.join(os.tmpdir(), 'upstream-'));
  const file = (name: string): string => path.join(directory, name);
  const etcd = options.etcd ?? `http://127.0.0.1:${await freePort()}`;
  const peer = `http://127.0.0.1:${await freePort()}`;
  const port = await freePort();
  // The certificate of a server that listens on all addresses has loopback only by name.
  const url = `https://${advertise ? 'localhost' : '127.0.0.1'}:${port}`;
  const token = randomUUID();
  const { privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
  fs.writeFileSync(file('sa.key'), privateKey.export({ type: 'pkcs1', format: 'pem' }));
  const componentTokens = ['kube-controller-manager', 'kube-scheduler'].map(
    (name) => `${token}-${name},system:${name},\n`,
  );
  fs.writeFileSync(file('tokens.csv'), `${token},admin,,system:masters\n${componentTokens.join('')}`);

  const children: ChildProcess[] = [];
  const run = (name: string, flags: string[]): void => {
    const log = fs.openSync(file(`${name}.log`), 'w');
    children.push(spawn(upstreamBinary(name, options.kubernetesVersion), flags, { stdio: ['ignore', log, log] }));
    fs.closeSync(log);
  };
  const kill = async (): Promise<void> => {
    const running = children.filter((child) => child.exitCode === null && child.signalCode === null);
    await Promise.all(running.map((child) => child.kill('SIGKILL') && once(child, 'exit')));
  };

  const began = performance.now();
  if (!options.etcd)
    run('etcd', [
      `--data-dir=${file('etcd')}`,
      `--listen-client-urls=${etcd}`,
      `--advertise-client-urls=${etcd}`,
      `--listen-peer-urls=${peer}`,
      `--initial-advertise-peer-urls=${peer}`,
      `--initial-cluster=default=${peer}`,
    ]);
  run('kube-apiserver', [
    `--etcd-servers=${etcd}`,
    `--cert-dir=${directory}`,
    `--secure-port=${port}`,
    ...(advertise
      ? ['--bind-address=0.0.0.0', `--advertise-address=${advertise}`]
      : ['--bind-address=127.0.0.1', '--advertise-address=127.0.0.1', '--endpoint-reconciler-type=none']),
    '--service-cluster-ip-range=127.96.0.0/16',
    '--authorization-mode=Node,RBAC',
    '--allow-privileged',
    '--kubelet-preferred-address-types=InternalIP',
    '--enable-admission-plugins=NodeRestriction',
    `--token-auth-file=${file('tokens.csv')}`,
    '--service-account-issuer=https://kubernetes.default.svc.cluster.local',
    `--service-account-key-file=${file('sa.key')}`,
    `--service-account-signing-key-file=${file('sa.key')}`,
    ...apiserverFlags,
  ]);
  try {
    await untilReady(`${url}/readyz`, token, children);
  } catch (cause) {
    await kill();
    throw new Error(`upstream did not start; its logs are in ${directory}`, { cause });
  }
  const readyMs = Math.round(performance.now() - began);

  const cluster = { server: url, 'certificate-authority-data': base64(file('apiserver.crt')) };
  const kubeconfig = JSON.stringify({
    apiVersion: 'v1',
    kind: 'Config',
    'current-context': 'upstream',
    clusters: [{ name: 'upstream', cluster }],
    users: [{ name: 'admin', user: { token } }],
    contexts: [{ name: 'upstream', context: { cluster: 'upstream', user: 'admin' } }],
  });
  const kubeconfigPath = file('kubeconfig');
  fs.writeFileSync(kubeconfigPath, kubeconfig);
  if (options.definitions)
    await define(kubeconfig, options.definitions).catch((error) => kill().then(() => Promise.reject(error)));
  const metricsPorts: number[] = [];
  const runComponent = async (name: string, flags: string[]): Promise<void> => {
    metricsPorts.push(await freePort());
    fs.writeFileSync(file(name), options.ownUsers ? kubeconfig.replace(token, `${token}-${name}`) : kubeconfig);
    run(name, [
      `--kubeconfig=${file(name)}`,
      '--bind-address=127.0.0.1',
      `--secure-port=${metricsPorts.at(-1)}`,
      `--tls-cert-file=${file('apiserver.crt')}`,
      `--tls-private-key-file=${file('apiserver.key')}`,
      '--authorization-always-allow-paths=/metrics',
      '--kube-api-qps=5000',
      '--kube-api-burst=5000',
      ...flags,
    ]);
  };
  if (controllers) {
    const keys = [`--service-account-private-key-file=${file('sa.key')}`, `--root-ca-file=${file('apiserver.crt')}`];
    if (options.ownUsers) keys.push('--use-service-account-credentials');
    await runComponent('kube-controller-manager', [...keys, ...managerFlags]);
    await runComponent('kube-scheduler', schedulerFlags);
  }
  const controllerMetrics = async (): Promise<string> => {
    const ca = fs.readFileSync(file('apiserver.crt'));
    return (await Promise.all(metricsPorts.map((each) => metricsAt(each, ca)))).join('');
  };
  const stop = async (): Promise<void> => {
    await kill();
    fs.rmSync(directory, { recursive: true, force: true });
  };
  const pids = children.map((child) => child.pid ?? 0);
  return { url, kubeconfig, kubeconfigPath, directory, readyMs, controllerMetrics, pids, stop };
}
