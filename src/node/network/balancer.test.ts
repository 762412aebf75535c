import { expect, test } from 'vitest';
import { Balancer } from './balancer.ts';

const backends = (count) => Array.from({ length: count }, (_, index) => ({ host: `127.128.0.${index}`, port: 80 }));
const hostsAt = (balancer, everyMs) =>
  new Set(Array.from({ length: 64 }, (_, index) => balancer.pick('127.0.0.1', index * everyMs).host));

test('without affinity, connections are spread', () => {
  expect(hostsAt(Object.assign(new Balancer(), { backends: backends(2) }), 0).size).toBe(2);
});

test('with affinity, a client keeps its backend until that goes, or until it has been idle', () => {
  const balancer = Object.assign(new Balancer(), { backends: backends(2), affinitySeconds: 10 });
  const { host } = balancer.pick('127.0.0.1', 0);
  balancer.backends = backends(9);
  expect([...hostsAt(balancer, 9000)]).toEqual([host]);
  balancer.backends = backends(9).filter((each) => each.host !== host);
  const hosts = hostsAt(balancer, 10_000);
  expect([hosts.has(host), hosts.size > 1]).toEqual([false, true]);
});
