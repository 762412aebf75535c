import { once } from 'node:events';
import net from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { SpdySession } from './session.ts';

async function connected() {
  const accepted = [];
  const server = net.createServer((socket) => new SpdySession(socket, (stream) => accepted.push(stream)));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const client = new SpdySession(net.connect(server.address().port, '127.0.0.1'));
  onTestFinished(() => {
    client.close();
    server.close();
  });
  return { client, accepted };
}

test('a session has at most 2,000 streams', async () => {
  const { client, accepted } = await connected();
  await Promise.all(Array.from({ length: 2001 }, () => client.open({})));
  expect(accepted).toHaveLength(2000);
});

test('headers of over 64 KiB end the session', async () => {
  const { client, accepted } = await connected();
  for (const length of [65_500, 65_536]) await client.open({ a: 'a'.repeat(length) });
  await client.closed;
  expect(accepted).toHaveLength(1);
});
