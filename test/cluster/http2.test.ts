// Our HTTP/2 framing, held to nghttp2 (Node's client), to damaged frames, and to h2spec.
import { execFile } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import http2 from 'node:http2';
import { buffer, json } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import tls from 'node:tls';
import { promisify } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { readBody } from '../../src/apiserver/http/exchange.ts';
import { Code, Flag, Frame, PREFACE, words } from '../../src/apiserver/http/http2/frames.ts';
import { encodeField } from '../../src/apiserver/http/http2/hpack.ts';
import { listen } from '../../src/apiserver/http/listener.ts';
import { createAuthority, issueServingCertificate } from '../../src/pki/certificates.ts';
import { dice } from '../differential/dice.ts';
import { testIf } from '../harness/systems.ts';

const authority = createAuthority();
const serving = issueServingCertificate(authority, 'a', ['127.0.0.1']);
const SOON = { timeout: 10_000 };
const ignore = () => {};

const echoBody = (exchange) => readBody(exchange, 2 ** 25).then((body) => exchange.respond(200, {}, body), ignore);
const echoHeaders = (exchange) => exchange.respond(200, {}, Buffer.from(JSON.stringify(exchange.headers)));

/** `open` holds the exchanges that are not over. */
async function serve(handle) {
  const open = new Set();
  const { port, close } = await listen(
    { host: '127.0.0.1', port: 0, serving, clientCa: authority.cert },
    (exchange) => {
      open.add(exchange);
      exchange.whenOver(() => open.delete(exchange));
      handle(exchange);
    },
  );
  onTestFinished(close);
  const client = (options) => {
    const roomy = { maxSessionMemory: 1024, maxSendHeaderBlockLength: 2 ** 22, maxHeaderListPairs: 1000 };
    const session = http2.connect(`https://127.0.0.1:${port}`, { ca: authority.cert, ...roomy, ...options });
    onTestFinished(() => session.destroy());
    return session.on('error', ignore);
  };
  const raw = () =>
    tls.connect({ port, host: '127.0.0.1', ca: authority.cert, ALPNProtocols: ['h2'] }).on('error', ignore);
  return { open, client, raw, port };
}

const post = (session, body, headers) => session.request({ ':method': 'POST', ':path': '/', ...headers }).end(body);

function frame(type, flags, id, payload = '') {
  const bytes = Buffer.from(payload, 'latin1');
  return Buffer.concat([words(bytes.length * 256 + type), Buffer.of(flags), words(id), bytes]);
}

function framesIn(bytes) {
  const frames = [];
  for (let at = 0; at < bytes.length; at += 9 + bytes.readUIntBE(at, 3))
    frames.push({ type: bytes[at + 3], payload: bytes.subarray(at + 9, at + 9 + bytes.readUIntBE(at, 3)) });
  return frames;
}

const GREETING = Buffer.concat([PREFACE, frame(Frame.SETTINGS, 0, 0)]);
const headOf = (fields) =>
  Object.entries({ ':method': 'POST', ':scheme': 'https', ':path': '/', ...fields })
    .map((field) => encodeField(...field))
    .join('');

test.each([
  ['as they are by default', {}],
  ['with padding', { paddingStrategy: http2.constants.PADDING_STRATEGY_MAX }],
  ['with a small window and no header table', { settings: { initialWindowSize: 1000, headerTableSize: 0 } }],
  ['with a large window', { settings: { initialWindowSize: 2 ** 30 } }],
])('bodies of any size go both ways at once, on connections %s', async (_, options) => {
  const { client, open } = await serve(echoBody);
  const session = client(options);
  const bodies = [0, 1, 16_383, 16_384, 16_385, 65_536, 262_145, 1_500_000, 7].map((size) => randomBytes(size));
  const answers = await Promise.all(bodies.map((body) => buffer(post(session, body))));
  expect(answers.map((answer, index) => answer.equals(bodies[index]))).toEqual(bodies.map(() => true));
  await expect.poll(() => open.size, SOON).toBe(0);
});

test('headers arrive as they were sent, with every byte, and while the table fills and turns over', async () => {
  const session = (await serve(echoHeaders)).client();
  const { next, pick } = dice(1);
  const bytes = Array.from({ length: 256 }, (_, code) => String.fromCharCode(code)).filter((each) =>
    /[\t -~\x80-\xff]/.test(each),
  );
  for (const [index, byte] of bytes.entries()) {
    // Enough cheap letters that nghttp2 chooses Huffman's code.
    const sent = {
      [`x-${index % 40}`]: `a${byte}${'e'.repeat(20 + Math.floor(next() * 300))}`,
      'x-same': pick('a', 'b'),
    };
    expect(await json(session.request({ ':path': `/${index}`, ...sent }))).toMatchObject({
      ':path': `/${index}`,
      ...sent,
    });
  }
});

test('each name of the static table is read as itself', async () => {
  const session = (await serve(echoHeaders)).client();
  const names = Object.entries(http2.constants)
    .filter(
      ([key, name]) =>
        key.startsWith('HTTP2_HEADER_') &&
        !/^(:|(te|host|upgrade|keep-alive|http2-settings|transfer-encoding)$)|connection/.test(name),
    )
    .map(([, name]) => name);
  const sent = { ...Object.fromEntries(names.map((name) => [name, '0'])), 'accept-encoding': 'gzip, deflate' };
  expect(await json(session.request({ ':path': '/', ...sent }))).toMatchObject(sent);
});

test('long and repeated headers go both ways', async () => {
  const long = randomBytes(20_000).toString('hex');
  const { client } = await serve((exchange) => {
    const groups = exchange.rawHeaders.filter((_, index, all) => all[index - 1] === 'impersonate-group');
    const { cookie, 'x-long': echoed } = exchange.headers;
    exchange.respond(
      200,
      { 'set-cookie': groups, 'x-long': echoed, 'x-cookie': cookie, absent: undefined },
      Buffer.alloc(0),
    );
  });
  const groups = Array.from({ length: 300 }, (_, index) => `a,${index}`);
  const stream = client().request({
    ':path': '/',
    'impersonate-group': groups,
    'x-long': long,
    cookie: ['a=1', 'b=2'],
  });
  const [headers] = await once(stream, 'response');
  expect(headers).toMatchObject({
    'set-cookie': groups,
    'x-long': long,
    'x-cookie': 'a=1; b=2',
    date: expect.stringMatching(/GMT$/),
  });
  expect(headers).not.toHaveProperty('absent');
});

test.each([
  ['HEAD', 200],
  ['GET', 204],
  ['GET', 304],
])('an answer to %s with %i has no body, whether it is whole or streamed', async (method, status) => {
  const { client, open } = await serve(async (exchange) => {
    if (exchange.url === '/whole') exchange.respond(status, {}, Buffer.from(method === 'HEAD' ? 'unseen' : ''));
    else (await exchange.open({}, undefined, status)).output.write('unseen');
  });
  const session = client();
  for (const path of ['/whole', '/streamed'])
    expect(await buffer(session.request({ ':method': method, ':path': path }))).toHaveLength(0);
  await expect.poll(() => open.size, SOON).toBe(0);
});

test('a body with trailers is passed on as a stream', async () => {
  const { client } = await serve(async (exchange) => pipeline(exchange.input, (await exchange.open({})).output));
  const body = randomBytes(3_000_000);
  const stream = client().request({ ':method': 'POST', ':path': '/' }, { waitForTrailers: true });
  stream.on('wantTrailers', () => stream.sendTrailers({ 'x-end': 'yes' })).end(body);
  expect((await buffer(stream)).equals(body)).toBe(true);
});

test('a stream that is not read, on either side, holds up no other', async () => {
  const large = Buffer.alloc(5_000_000);
  const { client } = await serve((exchange) => {
    if (exchange.url === '/large') exchange.respond(200, {}, large);
    else if (exchange.url === '/') echoBody(exchange);
  });
  const session = client();
  await once(session, 'connect');
  session.setLocalWindowSize(2 ** 24);
  const unread = session.request({ ':path': '/large' }).on('error', ignore);
  const waiting = post(session, large, { ':path': '/waiting' }).on('error', ignore);
  await once(unread, 'response');
  expect(await buffer(post(session, large))).toHaveLength(large.length);
  expect(waiting.writableFinished).toBe(false);
  expect(await buffer(unread)).toHaveLength(large.length);
});

test("bodies that are never read give back the connection's window", async () => {
  const { client } = await serve((exchange) => setTimeout(() => exchange.respond(403, {}, Buffer.from('no')), 20));
  const session = client();
  const body = Buffer.alloc(250_000);
  for (let round = 0; round < 6; round++)
    await Promise.all(Array.from({ length: 20 }, () => once(post(session, body).resume(), 'close')));
  await expect.poll(() => session.state.remoteWindowSize, SOON).toBeGreaterThanOrEqual(999 * 256 * 1024);
});

test.each([
  [
    'a block without end',
    [frame(Frame.HEADERS, 0, 1, headOf()), ...Array(120_000).fill(frame(Frame.CONTINUATION, 0, 1))],
  ],
  [
    'one field many times',
    [
      frame(
        Frame.HEADERS,
        Flag.END_HEADERS,
        1,
        `\x40${encodeField('a', 'b'.repeat(4000)).slice(1)}${'\xbe'.repeat(300)}`,
      ),
    ],
  ],
])('headers of more than a mebibyte end the connection: %s', async (_, frames) => {
  const socket = (await serve(echoBody)).raw();
  socket.write(Buffer.concat([GREETING, ...frames]));
  const { type, payload } = framesIn(await buffer(socket)).at(-1);
  expect([type, payload.readUInt32BE(4)]).toEqual([Frame.GOAWAY, Code.ENHANCE_YOUR_CALM]);
});

test("a connection's open streams may not keep more than their share of headers", async () => {
  const { raw, open } = await serve(ignore);
  // Each byte repeats a field of the static table, which counts for 35.
  const request = (id) =>
    frame(Frame.HEADERS, Flag.END_HEADERS | Flag.END_STREAM, id, headOf() + '\x95'.repeat(15_000));
  const socket = raw();
  const chunks = [];
  socket.on('data', (chunk) => chunks.push(chunk));
  const refusals = () => framesIn(Buffer.concat(chunks)).filter(({ type }) => type === Frame.RST_STREAM);
  socket.write(Buffer.concat([GREETING, ...Array.from({ length: 70 }, (_, index) => request(2 * index + 1))]));
  await expect
    .poll(() => refusals().map(({ payload }) => payload.readUInt32BE()), SOON)
    .toEqual(Array(7).fill(Code.REFUSED_STREAM));
  const [first] = open;
  socket.write(Buffer.concat([frame(Frame.RST_STREAM, 0, 1, words(0)), request(201)]));
  await expect.poll(() => [open.has(first), open.size], SOON).toEqual([false, 63]);
});

test('a client that waits to send its body is told to go on', async () => {
  const session = (await serve(echoBody)).client();
  const stream = session.request({ ':method': 'POST', ':path': '/', expect: '100-continue' });
  await once(stream, 'continue');
  expect(String(await buffer(stream.end('late')))).toBe('late');
});

test('a client that asks for much and reads nothing is no longer read', async () => {
  let requests = 0;
  const padding = { 'x-padding': 'a'.repeat(10_000) };
  const { raw } = await serve((exchange) => exchange.respond(200, { ...padding, count: ++requests }, Buffer.alloc(0)));
  const count = 20_000;
  const head = headOf();
  const frames = Array.from({ length: count }, (_, index) =>
    frame(Frame.HEADERS, Flag.END_HEADERS | Flag.END_STREAM, 2 * index + 1, head),
  );
  const socket = raw();
  socket.write(Buffer.concat([GREETING, ...frames]));
  await expect.poll(() => requests, SOON).toBeGreaterThan(0);
  await sleep(500);
  expect(requests).toBeLessThan(count / 2);
  socket.resume();
  await expect.poll(() => requests, { timeout: 25_000 }).toBe(count);
});

test('damaged frames never meet a fault of ours, and leave nothing open', async () => {
  const { raw, open } = await serve(echoBody);
  const whole = Buffer.concat([
    frame(Frame.SETTINGS, 0, 0, '\0\x04\0\0\0\x02\0\x01\0\0\0\0'),
    frame(Frame.HEADERS, Flag.PADDED | Flag.PRIORITY, 1, '\x01\0\0\0\0\x10\x3f\x20\x83\x87\x84\0'),
    frame(Frame.CONTINUATION, Flag.END_HEADERS, 1, '\x5c\x81\x67'),
    frame(Frame.DATA, Flag.PADDED | Flag.END_STREAM, 1, '\x01abc\0'),
    frame(Frame.WINDOW_UPDATE, 0, 1, words(9)),
    frame(Frame.HEADERS, Flag.END_HEADERS, 3, '\x83\x87\x84\xbe'),
    frame(Frame.PING, 0, 0, words(1, 2)),
    frame(Frame.PRIORITY, 0, 3, '\0\0\0\x01\x01'),
    frame(Frame.RST_STREAM, 0, 3, words(8)),
  ]);
  const outcomes = new Set();
  const attempt = async (seed) => {
    const { next, pick } = dice(seed);
    const bytes = Buffer.from(whole);
    for (let count = seed && pick(1, 1, 2, 5); count > 0; count--)
      bytes[Math.floor(next() * bytes.length)] = pick(0, 1, 4, 8, 127, 255, Math.floor(next() * 256));
    const socket = raw();
    const cut = Math.floor(next() * bytes.length);
    socket.write(Buffer.concat([GREETING, bytes.subarray(0, cut)]), () => socket.write(bytes.subarray(cut)));
    const chunks = [];
    socket.on('data', (chunk) => chunks.push(chunk)).once('data', () => setTimeout(() => socket.end(), 50));
    await new Promise((resolve) => socket.on('close', resolve));
    const goodbye = framesIn(Buffer.concat(chunks)).find(({ type }) => type === Frame.GOAWAY);
    outcomes.add(goodbye?.payload.readUInt32BE(4));
  };
  for (let first = 0; first < Number(process.env.CORACLE_FUZZ ?? 300); first += 50)
    await Promise.all(Array.from({ length: 50 }, (_, index) => attempt(first + index)));
  expect(outcomes).not.toContain(Code.INTERNAL_ERROR);
  expect([...outcomes]).toEqual(expect.arrayContaining([undefined, Code.PROTOCOL_ERROR, Code.COMPRESSION_ERROR]));
  await expect.poll(() => open.size, SOON).toBe(0);
});

testIf(process.env.CORACLE_H2SPEC, 'CORACLE_H2SPEC is not set')('h2spec passes', async () => {
  // An API server may refuse a request before its body comes, which two of the cases would take for a fault.
  const answer = (exchange) => exchange.respond(200, {}, Buffer.from('a short answer'));
  const { port } = await serve((exchange) => readBody(exchange).then(() => answer(exchange), ignore));
  const flags = ['--host', '127.0.0.1', '--port', `${port}`, '--tls', '--insecure', '--strict'];
  const { stdout } = await promisify(execFile)(process.env.CORACLE_H2SPEC, flags).catch((failure) => failure);
  expect(stdout).toMatch(/^(\d+) tests, \1 passed, 0 skipped, 0 failed$/m);
});
