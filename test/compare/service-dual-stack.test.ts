import { comparisons } from '../harness/compare.ts';
import { servicesOf } from '../harness/services.ts';

// Three usable IPv6 addresses, so that the one left to allocate is known.
const serviceCidrs = ['127.96.0.0/16', 'fd00::/126'];
const compare = comparisons(import.meta.filename, {
  apiserverFlags: [`--service-cluster-ip-range=${serviceCidrs}`],
  settings: { serviceCidrs },
});
const ports = [{ port: 80 }];

compare('a second family is added, released and used again', async (api) => {
  const { create, patch, records } = servicesOf(api);
  await create('a', { ports, clusterIP: 'fd00::1' });
  await create('b', {
    ports,
    ipFamilyPolicy: 'RequireDualStack',
    clusterIP: 'FD00::2',
    clusterIPs: ['FD00::2', '127.96.0.9'],
  });
  await create('c', { ports, ipFamilies: ['IPv4', 'IPv6'] });
  await create('c', { ports });
  await patch('c', { ipFamilyPolicy: 'PreferDualStack' });
  await patch('c', { ipFamilies: ['IPv4'] });
  await patch('c', { ipFamilies: ['IPv6', 'IPv4'] });
  await patch('b', { clusterIPs: ['FD00::2'] });
  await patch('c', { ipFamilyPolicy: 'SingleStack' });
  await create('d', { ports, ipFamilies: ['IPv6'] });
  await create('headless', { clusterIP: 'None', selector: { a: 'b' }, ipFamilyPolicy: 'PreferDualStack' });
  await patch('headless', { ipFamilyPolicy: 'SingleStack' });
  await patch('headless', { ipFamilies: ['IPv6'] });
  await records();
});
