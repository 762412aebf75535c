// The streams of `exec` and `attach`, over WebSocket or SPDY.
import type { RequestOptions } from 'node:https';
import { type Duplex, type Readable, Writable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { finished } from 'node:stream/promises';
import type { CommandSession, StreamOptions, Terminal, TerminalSize } from '../api/node-api.ts';
import type { Status } from '../api/object.ts';
import { internalError } from '../api/status.ts';
import { messageOf } from '../base/log.ts';
import { SpdySession } from './spdy/session.ts';
import {
  acceptSpdy,
  acceptWebSocket,
  channelsOf,
  chooseProtocol,
  isWebSocket,
  requestSpdy,
  type Upgrade,
} from './upgrade.ts';

const V4 = 'v4.channel.k8s.io';
const SPDY_PROTOCOLS = [V4, 'v3.channel.k8s.io', 'v2.channel.k8s.io', 'channel.k8s.io'];
const WEBSOCKET_PROTOCOLS = [
  'v5.channel.k8s.io',
  V4,
  'v4.base64.channel.k8s.io',
  'channel.k8s.io',
  'base64.channel.k8s.io',
  '',
];
/** In the order of their WebSocket channels. */
const NAMES = ['stdin', 'stdout', 'stderr', 'error', 'resize'] as const;
const OPEN_WITHIN_MS = 30_000;

type Streams = Partial<Record<(typeof NAMES)[number], Duplex>>;

interface Connection {
  streams: Streams;
  closed: Promise<unknown>;
  close(): void;
}

const namesFor = (streamOptions: StreamOptions): (typeof NAMES)[number][] =>
  NAMES.filter((name) => name === 'error' || streamOptions[name === 'resize' ? 'tty' : name]);

async function overWebSocket(
  upgrade: Upgrade,
  protocol: string,
  streamOptions: StreamOptions,
): Promise<Connection | undefined> {
  const socket = await acceptWebSocket(upgrade, protocol);
  if (!socket) return undefined;
  const channel = channelsOf(socket, protocol);
  const streams: Streams = Object.fromEntries(
    namesFor(streamOptions).map((name) => [name, channel(NAMES.indexOf(name))]),
  );
  // An empty message tells the client that the connection is ready.
  socket.send(
    protocol.includes('base64')
      ? String(streamOptions.stdout ? 1 : streamOptions.stderr ? 2 : 3)
      : Buffer.of(streamOptions.stdout ? 1 : streamOptions.stderr ? 2 : 3),
  );
  const closed = new Promise((resolve) => socket.on('close', resolve));
  const close = (): void => {
    socket.resume();
    socket.close(1000);
  };
  return { streams, closed, close };
}

function overSpdy(upgrade: Upgrade, protocol: string, streamOptions: StreamOptions): Promise<Connection | undefined> {
  const expected = namesFor({ ...streamOptions, tty: streamOptions.tty && /^v[34]/.test(protocol) });
  const streams: Streams = {};
  return new Promise((resolve) => {
    const session = new SpdySession(acceptSpdy(upgrade, protocol), (stream, { streamtype }) => {
      const name = expected.find((each) => each === streamtype);
      if (name) streams[name] = stream;
      if (expected.some((each) => !streams[each])) return;
      clearTimeout(timer);
      resolve({ streams, closed: session.closed, close: () => session.close() });
    });
    const timer = setTimeout(() => session.close(), OPEN_WITHIN_MS).unref();
    void session.closed.then(() => resolve(undefined));
  });
}

async function* sizesIn(stream: Readable): AsyncGenerator<TerminalSize> {
  let rest = '';
  for await (const chunk of stream) {
    const parts = `${rest}${chunk}`.split('}');
    rest = parts.pop()?.slice(-100) ?? '';
    for (const part of parts) {
      const [width = 0, height = 0] = [/"width":\s*(\d{1,4})/i, /"height":\s*(\d{1,4})/i].map((name) =>
        Number(name.exec(part)?.[1] ?? 0),
      );
      yield { width, height };
    }
  }
}

function exitStatus(code: number): Status {
  if (code === 0) return { metadata: {}, status: 'Success' };
  return {
    metadata: {},
    status: 'Failure',
    message: `command terminated with non-zero exit code: exit status ${code}`,
    reason: 'NonZeroExitCode',
    details: { causes: [{ reason: 'ExitCode', message: String(code) }] },
  };
}

/** Checks the protocol, and returns what upgrades the connection and runs a session on it. */
export function commandServer(
  upgrade: Upgrade,
  streamOptions: StreamOptions,
): (session: CommandSession) => Promise<void> {
  const protocol = chooseProtocol(upgrade, isWebSocket(upgrade) ? WEBSOCKET_PROTOCOLS : SPDY_PROTOCOLS);
  return async (session) => {
    const connection = await (isWebSocket(upgrade) ? overWebSocket : overSpdy)(upgrade, protocol, streamOptions);
    if (!connection) return;
    const { stdin, stdout, stderr, error, resize } = connection.streams;
    const running = session({ stdin, stdout, stderr, sizes: resize && sizesIn(resize) });
    const status = await Promise.race([
      running.then(exitStatus, (problem) => internalError(messageOf(problem)).status),
      connection.closed,
    ]);
    if (status && typeof status === 'object') {
      const flush = (stream: Duplex | undefined, last?: string): unknown =>
        stream?.writable && finished(stream.end(last), { readable: false }).catch(() => {});
      await Promise.all([flush(stdout), flush(stderr)]);
      await flush(error, /^v[45]/.test(protocol) ? JSON.stringify(status) : (status as Status).message);
    }
    stdin?.unpipe().resume();
    connection.close();
  };
}

const discarding = (): Writable => new Writable({ write: (_, __, done) => done() });

/** Copies until the source ends, and leaves the destination open. */
export async function copy(source: Readable | null | undefined, destination: Writable | undefined): Promise<void> {
  if (!source) return;
  source.pipe(destination ?? discarding(), { end: false });
  await finished(source, { writable: false }).catch(() => {});
}

/** Begins a command at a kubelet's or a runtime's URL. SPDY, since it alone can end standard input there. */
export async function remoteCommand(
  url: string,
  streamOptions: StreamOptions,
  options: RequestOptions,
): Promise<CommandSession> {
  const session = new SpdySession(await requestSpdy(url, V4, options));
  return async ({ stdin, stdout, stderr, sizes }: Terminal) => {
    const streams: Streams = {};
    for (const name of namesFor(streamOptions)) streams[name] = await session.open({ streamType: name });
    if (streams.stdin) stdin?.pipe(streams.stdin);
    void (async () => {
      for await (const { width, height } of sizes ?? [])
        streams.resize?.write(JSON.stringify({ Width: width, Height: height }));
    })().catch(() => {});
    const verdict = text((streams.error as Duplex).iterator({ destroyOnReturn: false }));
    await Promise.all([copy(streams.stdout, stdout), copy(streams.stderr, stderr), verdict]);
    session.close();
    const { status, message, reason, details } = JSON.parse((await verdict) || '{}') as Status;
    if (reason === 'NonZeroExitCode') return Number(details?.causes?.[0]?.message);
    if (status === 'Success') return 0;
    throw new Error(message?.replace(/^Internal error occurred: /, '') ?? 'the connection to the container was lost');
  };
}
