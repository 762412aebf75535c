import dgram from 'node:dgram';
import { once } from 'node:events';
import net from 'node:net';
import { buffer } from 'node:stream/consumers';
import packet from 'dns-packet';
import { afterAll, expect, test } from 'vitest';
import { serveNames } from './dns.ts';

const ports = [{ name: 'http', protocol: 'TCP', port: 80 }];
const service = (name, spec) => ({ metadata: { name, namespace: 'a' }, spec: { ports, ...spec } });
const endpoint = (ip, hostname, ready = true) => ({ addresses: [ip], hostname, conditions: { ready } });
const services = [
  service('web', { clusterIP: '10.96.0.9', clusterIPs: ['10.96.0.9'] }),
  ...['peers', 'crowd', 'empty'].map((name) => service(name, { clusterIP: 'None', clusterIPs: ['None'] })),
  service('alias', { type: 'ExternalName', externalName: 'web.a.svc.cluster.local.' }),
  service('loop', { type: 'ExternalName', externalName: 'loop.a.svc.cluster.local' }),
];
const endpoints = {
  peers: [endpoint('10.244.0.2', 'one'), endpoint('10.244.0.3'), endpoint('10.244.0.4', 'unready', false)],
  crowd: Array.from({ length: 100 }, (_, index) => endpoint(`10.244.1.${index}`)),
};
const zone = {
  services: { list: () => services, get: (key) => services.find(({ metadata }) => key === `a/${metadata.name}`) },
  slices: {
    by: (_, key) => [
      { addressType: 'IPv4', ports: [{ ...ports[0], port: 8080 }], endpoints: endpoints[key.split('=')[1]] },
    ],
  },
  isOurs: () => true,
};
const stopping = new AbortController();
const { udp, tcp } = await serveNames(zone, '127.0.0.1', stopping.signal);
afterAll(() => stopping.abort());

const query = (name, type, fields) => ({ type: 'query', id: 7, questions: [{ name, type }], ...fields });

async function overUdp(message) {
  const socket = dgram.createSocket('udp4');
  socket.send(packet.encode(message), udp, '127.0.0.1');
  const [reply] = await once(socket, 'message');
  socket.close();
  return { ...packet.decode(reply), size: reply.length };
}

async function overTcp(...messages) {
  const socket = net.connect(tcp, '127.0.0.1').end(Buffer.concat(messages.map((each) => packet.streamEncode(each))));
  const replies = [];
  for (let rest = await buffer(socket); rest.length > 0; rest = rest.subarray(2 + rest.readUInt16BE()))
    replies.push(packet.streamDecode(rest));
  return replies;
}

const WEB = 'web.a.svc.cluster.local';
const PEERS = 'peers.a.svc.cluster.local';

test.each([
  ['dns-version.cluster.local', 'TXT', ['1.1.0']],
  [WEB.toUpperCase(), 'A', ['10.96.0.9']],
  [WEB, 'AAAA', []],
  [`_http._tcp.${WEB}`, 'SRV', [`${WEB}:80`]],
  [`_tcp.${WEB}`, 'SRV', []],
  [`_http._udp.${WEB}`, 'SRV', 'NXDOMAIN'],
  ['9.0.96.10.in-addr.arpa', 'PTR', [WEB]],
  [PEERS, 'A', ['10.244.0.2', '10.244.0.3']],
  [`one.${PEERS}`, 'A', ['10.244.0.2']],
  [`10-244-0-3.${PEERS}`, 'A', ['10.244.0.3']],
  [`unready.${PEERS}`, 'A', 'NXDOMAIN'],
  [`_http._tcp.${PEERS}`, 'SRV', [`10-244-0-3.${PEERS}:8080`, `one.${PEERS}:8080`]],
  ['2.0.244.10.in-addr.arpa', 'PTR', [`one.${PEERS}`]],
  ['4.0.244.10.in-addr.arpa', 'PTR', 'NXDOMAIN'],
  ['empty.a.svc.cluster.local', 'A', 'NXDOMAIN'],
  ['a.svc.cluster.local', 'A', []],
  ['b.svc.cluster.local', 'A', 'NXDOMAIN'],
  ['10-244-0-2.a.pod.cluster.local', 'A', ['10.244.0.2']],
  ['10-244-0-256.a.pod.cluster.local', 'A', 'NXDOMAIN'],
  ['alias.a.svc.cluster.local', 'CNAME', [WEB]],
  ['alias.a.svc.cluster.local', 'A', ['10.96.0.9', WEB]],
  ['loop.a.svc.cluster.local', 'A', Array(6).fill('loop.a.svc.cluster.local')],
])('%s %s', async (name, type, expected) => {
  for (const { rcode, answers } of [await overUdp(query(name, type)), ...(await overTcp(query(name, type)))]) {
    const found = answers.map(({ data }) => (data.target ? `${data.target}:${data.port}` : String(data)));
    expect(rcode === 'NOERROR' ? found.sort() : rcode).toEqual(expected);
  }
});

test('a reply that is too long for a datagram says so, and comes whole over TCP', async () => {
  const crowd = (fields) => query('crowd.a.svc.cluster.local', 'A', fields);
  const plain = await overUdp(crowd());
  const extended = await overUdp(crowd({ additionals: [{ type: 'OPT', name: '.', udpPayloadSize: 1000 }] }));
  expect([plain.flag_tc, plain.size <= 512, plain.answers.length > 0]).toEqual([true, true, true]);
  expect([extended.flag_tc, extended.size > 512 && extended.size <= 1000]).toEqual([true, true]);
  const replies = await overTcp(crowd(), crowd());
  expect(replies.map(({ flag_tc, answers }) => [flag_tc, answers.length])).toEqual(Array(2).fill([false, 100]));
});

test('what is no question is refused, and harms nothing', async () => {
  expect((await overUdp({ type: 'query', id: 1 })).rcode).toBe('FORMERR');
  expect((await overUdp(query(WEB, 'SOA', { flags: 5 << 11 }))).rcode).toBe('NOTIMP');
  await once(
    net
      .connect(tcp, '127.0.0.1')
      .end(Buffer.of(0, 1, 0))
      .resume(),
    'close',
  );
  expect((await overUdp(query('absent.cluster.local', 'A'))).authorities[0].type).toBe('SOA');
});
