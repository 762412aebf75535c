import { isIPv4 } from 'node:net';
import os from 'node:os';
import type { Command } from 'commander';
import { parseDuration } from '../api/time.ts';
import { dnsSubdomain } from '../api/validation/formats.ts';
import { textLog } from '../base/log.ts';
import { outlet } from '../base/outlet.ts';
import { checkOptions } from '../cluster/check-options.ts';
import type { JoinOptions } from '../cluster/joined-node.ts';
import { readConfigFile } from './config-file.ts';
import { flagOf, KUBECONFIG_HELP, wholeNumber } from './flags.ts';
import { interruption, untilAborted } from './lifetime.ts';
import { say, shellWord } from './output.ts';
import { NODE_FOLDER, stateFolder } from './state.ts';

async function join({ config, ...flags }: Partial<JoinOptions> & { config?: string }): Promise<void> {
  const {
    server = '',
    name = os.hostname().toLowerCase(),
    port = 10_250,
    runtime = 'cri',
    criEndpoint,
    address,
  } = flags;
  const { images } = config === undefined ? {} : readConfigFile(config);
  checkOptions({ runtime, criEndpoint, images, port }, flagOf);
  if (!server.startsWith('https://') || !URL.canParse(server))
    throw new Error('--server must be the https address of a cluster: `coracle node invite` prints it');
  if (dnsSubdomain(name).length > 0) throw new Error('--name must be a lower-case DNS name');
  if (address !== undefined && !isIPv4(address)) throw new Error('--address must be an IPv4 address');
  const dataDir = flags.dataDir ?? stateFolder(NODE_FOLDER);
  const interrupted = interruption();
  const stopping = new AbortController();
  interrupted.addEventListener('abort', () => stopping.abort());
  try {
    const { joinCluster } = await import('../cluster/joined-node.ts');
    const log = textLog(outlet(2).write);
    const finish = await joinCluster({ ...flags, server, name, port, runtime, images, dataDir }, log, stopping.signal);
    say(`Node ${name} is ready. Press Ctrl-C to stop.`);
    await untilAborted(interrupted);
    await finish();
  } finally {
    stopping.abort();
  }
}

async function printJoinCommand({ kubeconfig, ttl = '24h' }: { kubeconfig?: string; ttl?: string }): Promise<void> {
  const lifetime = parseDuration(ttl) ?? 0;
  if (lifetime <= 0) throw new Error('--ttl must be a duration such as 1h');
  const [{ accessFrom, kubeconfigOf }, { remoteApi }, { invite }] = await Promise.all([
    import('./kube-access.ts'),
    import('../client/http/index.ts'),
    import('../cluster/join-token.ts'),
  ]);
  const access = accessFrom(await kubeconfigOf({ kubeconfig }));
  const over = new AbortController();
  if (!access.ca) throw new Error('the kubeconfig names no certificate authority');
  const client = remoteApi(access, over.signal).clientFor('coracle');
  const { token, pin } = await invite(client, access.server, access.ca, Date.now() + lifetime).finally(() =>
    over.abort(),
  );
  say(`coracle node --server ${shellWord(access.server)} --token ${token} --ca-hash ${pin}`);
}

export function defineNode(program: Command): void {
  program
    .command('node')
    .description('run this machine as a node of a cluster, until interrupted')
    .option('--server <url>', "the cluster's address")
    .option('--token <token>', 'a bootstrap token, for the first start')
    .option('--ca-hash <sha256:hex>', "the pin of the cluster's certificate authority, for the first start")
    .option('--name <name>', "the node's name (default: the host name)")
    .option('--runtime <kind>', 'cri (the default), process or simulated')
    .option('--cri-endpoint <url>', 'the socket of the cri runtime (default: that of containerd)')
    .option('--address <ip>', 'where the cluster reaches this machine (default: its first address)')
    .option('--port <number>', "the port of the kubelet's API (default: 10250)", wholeNumber)
    .option('--data-dir <dir>', 'for credentials, volumes and logs (default: ~/.local/state/coracle/node)')
    .option('--config <file>', 'a config file, for its images')
    .action(join)
    .command('invite')
    .description('make a bootstrap token, and print the command that joins with it')
    .option('--kubeconfig <file>', KUBECONFIG_HELP)
    .option('--ttl <duration>', 'how long the token lasts (default: 24h)')
    .action(printJoinCommand);
}
