// `exec`, `attach` and `portforward`. The API server ends the client's protocol, whatever the node speaks.
import type { Pod } from '../../api/generated/core-v1.ts';
import type { NodeApi, StreamOptions } from '../../api/node-api.ts';
import { badRequest } from '../../api/status.ts';
import { admitConnect, admitConnectUnchanged } from '../../registry/admit.ts';
import { commandServer } from '../../streams/command.ts';
import { portForwardServer } from '../../streams/port-forward.ts';
import type { Upgrade } from '../../streams/upgrade.ts';
import type { Call } from '../verbs.ts';
import { containerIn, podOf } from './pod-target.ts';

type Begin = (upgrade: Upgrade, node: NodeApi, signal: AbortSignal) => Promise<() => Promise<void>>;

async function connect({ server, reply }: Call, { metadata, spec }: Pod, begin: Begin): Promise<void> {
  if (!spec.nodeName) throw badRequest(`pod ${metadata.name} does not have a host assigned`);
  const upgrade = reply.exchange.upgrade?.();
  if (!upgrade) throw badRequest('Upgrade request required');
  const over = new AbortController();
  reply.exchange.whenOver(() => over.abort());
  try {
    const serve = await begin(upgrade, await server.nodes(spec.nodeName), over.signal);
    reply.trail?.respond('ResponseStarted', 101);
    await serve();
    reply.trail?.respond('ResponseComplete', 101);
  } finally {
    over.abort();
  }
}

export async function serveCommand(call: Call): Promise<void> {
  const request = call.request();
  const { query } = call.reply;
  const flag = (name: string): true | undefined => query.boolean(name) || undefined;
  const isExec = request.subresource === 'exec';
  const { stdin, stdout, stderr, tty, container, ...rest } = await admitConnect(request, {
    stdin: flag('stdin'),
    stdout: flag('stdout'),
    stderr: flag('stderr'),
    tty: flag('tty'),
    container: query.text('container'),
    command: isExec ? query.all('command') : undefined,
  });
  const command = isExec ? (rest.command ?? []) : undefined;
  const pod = await podOf(request);
  const name = containerIn(pod, container);
  const streamOptions: StreamOptions = { command, stdin, stdout, stderr: stderr && !tty, tty };
  return connect(call, pod, async (upgrade, node, signal) => {
    if (!stdin && !stdout && !streamOptions.stderr)
      throw badRequest('you must specify at least 1 of stdin, stdout, stderr');
    if (command?.length === 0) throw badRequest('you must specify a command');
    const serve = commandServer(upgrade, streamOptions);
    const session = await node.command(pod, name, streamOptions, signal);
    return () => serve(session);
  });
}

export async function servePortForward(call: Call): Promise<void> {
  const request = call.request();
  const ports = call.reply.query.all('ports');
  await admitConnectUnchanged(request, { ports: ports?.flatMap((list) => list.split(',').map(Number)) });
  const pod = await podOf(request);
  return connect(call, pod, async (upgrade, node, signal) => {
    const serve = portForwardServer(upgrade, ports ?? []);
    const forward = await node.forward(pod, signal);
    return () => serve(forward);
  });
}
