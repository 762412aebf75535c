import { expect, test } from 'vitest';
import { createSigningRequest } from './certificates.ts';
import { pem } from './der.ts';
import { readPem } from './pem.ts';
import { parsePkcs10 } from './pkcs10.ts';

const parse = (der) => parsePkcs10(pem('CERTIFICATE REQUEST', der));
const [{ der }] = readPem(createSigningRequest({ commonName: '*.example.com', organizations: ['é'] }).request);

test.each([
  ['', 'sequence truncated'],
  ['30', 'truncated tag or length'],
  ['30800000', 'indefinite length found (not DER)'],
  ['3085ffffffffff', 'length too large'],
  ['3081020500', 'non-minimal length'],
  ['3005020100', 'data truncated'],
  ['300204020000', 'data truncated'],
  ['020100', "tags don't match"],
  [`${der.toString('hex')}00`, 'trailing data'],
])('malformed request %# is refused in the words of Go', (hex, words) => {
  expect(() => parse(Buffer.from(hex, 'hex'))).toThrow(words);
});

test('a PrintableString may hold an asterisk', () => {
  const printable = Buffer.from(der);
  printable[printable.indexOf('*.example.com') - 2] = 0x13;
  expect(parse(printable)).toMatchObject({ commonName: '*.example.com', organizations: ['é'] });
  expect(() => parse(printable).checkSignature()).toThrow('ECDSA verification failure');
});
