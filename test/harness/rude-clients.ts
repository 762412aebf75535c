// Clients that abort, stall, half-close and pipeline at each stage of a request, over both versions of HTTP.
import { once } from 'node:events';
import http2 from 'node:http2';
import net from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import tls from 'node:tls';

const MAPS = '/api/v1/namespaces/default/configmaps';
const ignore = () => {};

function requestOf({ pick }) {
  const body = JSON.stringify({ metadata: { generateName: 'rude-' }, data: { a: 'x'.repeat(pick(10, 200_000)) } });
  return pick(
    { method: 'POST', path: `${MAPS}?dryRun=All`, body },
    { method: 'POST', path: `${MAPS}?dryRun=All&timeout=50ms`, body },
    { method: 'PUT', path: `${MAPS}/absent`, body },
    { method: 'DELETE', path: `${MAPS}/absent`, body: pick('', '{}') },
    { method: 'GET', path: MAPS },
    { method: 'GET', path: `${MAPS}?watch=1&allowWatchBookmarks=true` },
    { method: 'GET', path: '/livez' },
    { method: 'GET', path: '/api/v1/namespaces/default/pods/absent/exec?command=a&stdout=1' },
  );
}

function http1Text(random, token) {
  const { method, path, body = '' } = requestOf(random);
  const headers = [
    'Host: x',
    'Content-Type: application/json',
    `Content-Length: ${body.length}`,
    ...(random.chance(0.9) ? [`Authorization: Bearer ${token}`] : []),
    ...random.pick(
      [],
      [],
      [],
      ['Connection: close'],
      [`Expect: ${random.pick('100-continue', 'nothing')}`],
      ['Connection: Upgrade', 'Upgrade: SPDY/3.1'],
      [
        'Connection: Upgrade',
        'Upgrade: websocket',
        'Sec-WebSocket-Version: 13',
        `Sec-WebSocket-Key: ${'A'.repeat(22)}==`,
      ],
    ),
  ];
  return `${method} ${path} HTTP/1.1\r\n${headers.join('\r\n')}\r\n\r\n${body}`;
}

/** Each makes its choices at once, and gives a function that misbehaves and then resolves to a way to hang up. */
const MANNERS = {
  handshake: (random) => {
    const bytes = random.pick('', '\x16\x03\x01', 'GET / HTTP/1.1\r\n');
    return async ({ port }) => {
      const socket = net.connect(port, '127.0.0.1').on('error', ignore);
      socket.write(bytes);
      return () => socket.destroy();
    };
  },
  http1: (random, token) => {
    const { pick, next } = random;
    const text = Array.from({ length: pick(1, 1, 2, 4) }, () => http1Text(random, token)).join('');
    const sent = text.slice(0, pick(text.length, text.length, text.length - 1, 20, Math.floor(next() * text.length)));
    const ending = pick('abort', 'reset', 'half-close', 'stall');
    const delay = pick(0, 5, 80);
    const reads = random.chance(0.5);
    return async ({ port }) => {
      const raw = net.connect(port, '127.0.0.1').on('error', ignore);
      const socket = tls.connect({ socket: raw, rejectUnauthorized: false }).on('error', ignore);
      await once(socket, 'secureConnect');
      if (reads) socket.resume();
      await new Promise((resolve) => socket.write(sent, resolve) || setTimeout(resolve, 100));
      await sleep(delay);
      if (ending === 'abort') socket.destroy();
      else if (ending === 'reset' && !raw.destroyed) raw.resetAndDestroy();
      else if (ending === 'half-close') socket.end();
      return () => socket.destroy();
    };
  },
  http2: (random, token) => {
    const { pick } = random;
    const streams = Array.from({ length: pick(1, 5, 40) }, () => ({
      ...requestOf(random),
      stage: pick('headers', 'part', 'whole'),
      ending: pick('cancel', 'close', 'stall'),
      delay: pick(0, 5, 80),
    }));
    const hangsUp = random.chance(0.3);
    return async ({ port }) => {
      const session = http2.connect(`https://127.0.0.1:${port}`, { rejectUnauthorized: false }).on('error', ignore);
      await once(session, 'connect');
      const misbehave = async ({ method, path, body = '', stage, ending, delay }) => {
        const headers = {
          ':method': method,
          ':path': path,
          authorization: `Bearer ${token}`,
          'content-type': 'application/json',
        };
        const stream = session.request(headers, { endStream: stage === 'whole' && !body }).on('error', ignore);
        if (stage === 'part') stream.write(body.slice(0, 5));
        if (stage === 'whole' && body) stream.end(body);
        await sleep(delay);
        if (ending !== 'stall') stream.close(ending === 'cancel' ? http2.constants.NGHTTP2_CANCEL : undefined);
      };
      await Promise.all(streams.map(misbehave));
      if (hangsUp) session.destroy();
      return () => session.destroy();
    };
  },
};

export const rudeClient = (random, token) =>
  MANNERS[random.pick('handshake', 'http1', 'http1', 'http1', 'http2', 'http2')](random, token);
