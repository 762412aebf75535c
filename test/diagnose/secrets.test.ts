import { expect, test } from 'vitest';
import { htmlReport } from '../../src/diagnose/report/page.ts';
import { textReport } from '../../src/diagnose/report/plain.ts';
import { diagnoseFiles } from '../harness/diagnosis.ts';
import { podWith } from './samples.ts';

const base64 = (text) => Buffer.from(text).toString('base64');
const secret = (fields) => ({ apiVersion: 'v1', kind: 'Secret', metadata: { name: 's' }, ...fields });
const holding = (...values) => secret({ data: Object.fromEntries(values.map((each, at) => [`k${at}`, base64(each)])) });
const failing = (message, container) =>
  podWith('p', { state: { waiting: { reason: 'CreateContainerError', message } } }, container);
const logged = (text) => `E0309 10:15:11.000000       1 a.go:1] leader election lost: ${text}\n`;

/** Every report of a message that is in a pod's status and in a log, both read before the source of the secret. */
async function reportsOf(message, source = '') {
  const { diagnosis, findings } = await diagnoseFiles({
    a: JSON.stringify(failing(message)),
    b: logged(message),
    c: typeof source === 'string' ? source : JSON.stringify(source),
  });
  expect(findings.map(({ kind }) => kind)).toEqual(expect.arrayContaining(['start-error', 'leader-election-lost']));
  return `${JSON.stringify(findings)}${textReport(diagnosis)}${htmlReport(diagnosis)}`;
}

const ODD = 'LEAK"x\\y <&> é';
const LONG = `LEAK${'abcdefghij'.repeat(100)}`;
const applied = { 'kubectl.kubernetes.io/last-applied-configuration': JSON.stringify(holding('LEAK-old')) };

test.each([
  ['longer than what is shown', LONG, holding(LONG)],
  ['too long to look for in other encodings', LONG.padEnd(4097, 'x'), holding(LONG.padEnd(4097, 'x'))],
  ['cut where the message is', `${'x'.repeat(290)} ${LONG}`, holding(LONG)],
  ["cut where the log's line is", `${'x'.repeat(630)} ${LONG}`, holding(LONG)],
  ['cut by the program', 'LEAKab...', holding(LONG)],
  ['quoted', JSON.stringify(ODD), holding(ODD)],
  ['quoted twice', JSON.stringify(JSON.stringify(ODD)), holding(ODD)],
  ['in a URL', encodeURIComponent(ODD), holding(ODD)],
  ['beginning with another', 'admin-LEAK', holding('admin', 'admin-LEAK')],
  ['overlapping another', 'abcdefLEAK', holding('abcdef', 'defLEAK')],
  ['beside one that is not base64', 'LEAK', secret({ data: { a: base64('LEAK'), z: '<redacted>' } })],
  ['in a Secret with no name', 'LEAK', secret({ metadata: {}, stringData: { a: 'LEAK' } })],
  ['that was applied earlier', 'LEAK-old', secret({ metadata: { name: 's', annotations: applied } })],
  ['in a SecretList', 'LEAK', { apiVersion: 'v1', kind: 'SecretList', items: [{ data: { a: base64('LEAK') } }] }],
  ['in a dump that was cut short', 'LEAK', JSON.stringify(holding('LEAK')).slice(0, -2)],
  ["in a registry's login", 'LEAK', holding(JSON.stringify({ auths: { r: { auth: base64('me:LEAK') } } }))],
  ['in a file of settings', 'LEAK', holding('user=me\npassword=LEAK\n')],
  ...['DB_PASSWORD', 'DB_PASS', 'MYSQL_PWD', 'STRIPE_KEY', 'CLIENT_SECRET'].map((name) => [
    `in ${name}`,
    'LEAK',
    failing('', { env: [{ name, value: 'LEAK' }] }),
  ]),
  ["in a variable's URL", 'LEAK', failing('', { env: [{ name: 'DSN', value: 'postgres://u:LEAK@db/x' }] })],
  ['in an audit log', 'LEAK', { kind: 'Event', apiVersion: 'audit.k8s.io/v1', requestObject: holding('LEAK') }],
])('a value %s is hidden', async (_, message, source) => {
  expect(await reportsOf(message, source)).not.toContain('LEAK');
});

test.each([
  'password="two LEAK"',
  "password='it''s LEAK'",
  'password="a\\" LEAK"',
  '{\\"apiKey\\": \\"a\\\\\\" LEAK\\"}',
  'DB_PASSWORD=LEAK',
  'password: LEAK',
  '--db-password LEAK',
  'postgres://me:a@LEAK@db/shop',
  'Authorization: Basic LEAK',
  'eyJhbGciOiJSUzI1NiJ9.LEAK.c2ln',
  '-----BEGIN EC PRIVATE KEY----- LEAK',
  '&Secret{Data:map[string][]byte{a: [1 2],b: LEAK,},Type:Opaque}',
])('the credential in %s is hidden', async (message) => {
  expect(await reportsOf(message)).not.toContain('LEAK');
});

test('what is not secret is left as it is', async () => {
  const message = 'failed to get token: connection refused; secret db not found';
  expect(await reportsOf(message, holding('connections', 'not'))).toContain(`could not start: ${message}`);
});
