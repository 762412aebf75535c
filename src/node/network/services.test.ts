import { expect, test } from 'vitest';
import { rulesFor } from './nftables.ts';
import { routesOf } from './services.ts';

const node = { metadata: { name: 'here', labels: { 'topology.kubernetes.io/zone': 'east' } } };

/** Each endpoint is its node, the zone that it is for and the node that it is for. Gives the indexes of those in use. */
function used(endpoints, { spec, from = node, conditions = {} } = {}) {
  const service = {
    metadata: { name: 'a' },
    status: { loadBalancer: {} },
    spec: { clusterIPs: ['192.0.2.100'], ports: [{ port: 80, protocol: 'TCP' }], ...spec },
  };
  const slice = {
    addressType: 'IPv4',
    ports: [{ name: '', port: 80 }],
    endpoints: endpoints.map(([nodeName, zone, forNode], index) => ({
      addresses: [`192.0.2.${index}`],
      conditions,
      nodeName,
      hints: { forZones: zone && [{ name: zone }], forNodes: forNode && [{ name: forNode }] },
    })),
  };
  const routes = routesOf({ services: { list: () => [service] }, slices: { by: () => [slice] } }, from);
  const rules = rulesFor(routes, { nodeName: 'here', address: '192.0.2.200', podCidr: '192.0.2.0/25', dnsPorts: {} });
  return [...rules.matchAll(/: 192\.0\.2\.(\d) \. 80/g)].map(([, index]) => Number(index));
}

test.each([
  [
    'the zone',
    [
      ['a', 'east'],
      ['b', 'west'],
      ['c', 'east'],
    ],
    {},
    [0, 2],
  ],
  [
    'the node before the zone',
    [
      ['a', 'east', 'a'],
      ['here', 'east', 'here'],
    ],
    {},
    [1],
  ],
  [
    'the zone if the node has none',
    [
      ['a', 'east', 'a'],
      ['b', 'west', 'b'],
    ],
    {},
    [0],
  ],
  [
    'all if the zone has none',
    [
      ['a', 'north'],
      ['b', 'west'],
    ],
    {},
    [0, 1],
  ],
  ['all if one has no hint', [['a', 'east'], ['b']], {}, [0, 1]],
  [
    'all if the node has no zone',
    [
      ['a', 'east'],
      ['b', 'west'],
    ],
    { from: { metadata: { name: 'here' } } },
    [0, 1],
  ],
  [
    'all that serve if none is ready',
    [
      ['a', 'east'],
      ['b', 'west'],
    ],
    { conditions: { ready: false, serving: true } },
    [0, 1],
  ],
  [
    'the node under a Local policy',
    [
      ['a', 'east'],
      ['here', 'west'],
    ],
    { spec: { internalTrafficPolicy: 'Local' } },
    [1],
  ],
])('traffic goes to %s', (_, endpoints, options, expected) => {
  expect(used(endpoints, options)).toEqual(expected);
});
