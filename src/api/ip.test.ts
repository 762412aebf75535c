import { expect, test } from 'vitest';
import { cidrContains, formatCidr, formatIp, parseCidr, parseIp } from './ip.ts';

test.each([
  ['010.0.0.1', '10.0.0.1'],
  ['::ffff:1.2.3.4', '1.2.3.4'],
  ['2001:DB8:0:0:1:0:0:1', '2001:db8::1:0:0:1'],
  ['1:0:2:3:4:5:6:7', '1:0:2:3:4:5:6:7'],
  ['::', '::'],
])('%s is spelled %s', (text, canonical) => expect(formatIp(parseIp(text))).toBe(canonical));

test.each(['', '1.2.3', '1.2.3.256', '1::2::3', ':1', '1:2:3:4::5:6:7:8', 'fe80::1%eth0', '1.2.3.4::'])(
  '"%s" is not an address',
  (text) => expect(parseIp(text)).toBeUndefined(),
);

test('a range holds the addresses of its own family under its prefix', () => {
  const range = parseCidr('10.1.2.3/16');
  expect(formatCidr(range)).toBe('10.1.0.0/16');
  expect(['10.1.255.255', '10.2.0.0', '::a01:1'].map((ip) => cidrContains(range, parseIp(ip)))).toEqual([
    true,
    false,
    false,
  ]);
});
