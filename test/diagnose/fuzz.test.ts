import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseDump } from '../../src/diagnose/input/objects.ts';
import { htmlReport } from '../../src/diagnose/report/page.ts';
import { jsonReport, textReport } from '../../src/diagnose/report/plain.ts';
import { diagnoseBytes } from '../harness/diagnosis.ts';
import { asKubectl, operatorLog, pods, podWith, stalledLog } from './samples.ts';

const SEEDED = { seed: 8, numRuns: Number(process.env.CORACLE_FUZZ ?? 300) };
const flattened = (text) => text.replace(/\s+/g, ' ');

/** The text with some of its words dropped, repeated, swapped for others of it, or replaced by noise. */
function damaged(text) {
  const words = text.split(/(?<=[\s":])/);
  const noise = fc.oneof(
    fc.constantFrom('', '- ', '" ', "' ", '| ', '{} ', 'null ', '[] ', '__proto__: ', '9'.repeat(30)),
    fc.constantFrom(...words),
    fc.string({ unit: 'binary' }),
  );
  return fc
    .tuple(fc.array(fc.tuple(fc.nat(words.length), noise), { maxLength: 12 }), fc.nat(words.length * 3))
    .map(([edits, end]) =>
      edits
        .reduce((all, [at, word]) => all.toSpliced(at, 1, word), words)
        .slice(0, end)
        .join(''),
    );
}

test.each([
  ['a log', stalledLog + operatorLog],
  ['a flattened log', flattened(stalledLog + operatorLog)],
  ['a dump', asKubectl(pods)],
  ['a flattened dump', flattened(asKubectl(pods))],
])('%s can be damaged in any way, and still gives well-formed reports', (_, text) =>
  fc.assert(
    fc.asyncProperty(damaged(text), async (input) => {
      const diagnosis = await diagnoseBytes(Buffer.from(input));
      for (const { start, end } of jsonReport(diagnosis).findings)
        expect(Date.parse(start)).toBeLessThanOrEqual(Date.parse(end));
      expect(`${htmlReport(diagnosis)}${textReport(diagnosis)}`).not.toMatch(/NaN|Infinity/);
    }),
    SEEDED,
  ),
);

test('it does not matter where a log is cut into chunks', () =>
  fc.assert(
    fc.asyncProperty(fc.integer({ min: 1, max: 3000 }), fc.boolean(), async (size, flat) => {
      const bytes = Buffer.from((flat ? flattened : String)(`${stalledLog}é${operatorLog}`));
      expect(jsonReport(await diagnoseBytes(bytes, size))).toEqual(jsonReport(await diagnoseBytes(bytes)));
    }),
    { ...SEEDED, numRuns: 40 },
  ));

test('a pod is the same with its line breaks and without', () => {
  const word = fc.stringMatching(/^[a-z][a-z0-9]{0,6}$/);
  const value = fc.oneof(word, fc.constantFrom('true', '80', '', 'two words', '--flag=a', 'key: value', 'a\nb\n'));
  const optional = (fields) => fc.record(fields, { requiredKeys: [], noNullPrototype: true });
  const some = (item) => fc.array(item, { minLength: 1, maxLength: 3 });
  const port = fc.integer({ min: 1, max: 9999 });
  const container = optional({
    args: some(value.filter((each) => !each.includes('\n'))),
    env: some(fc.record({ name: word, value: value.filter((each) => !each.includes('\n')) })),
    ports: some(fc.record({ containerPort: port, name: word })),
    livenessProbe: fc.record({ httpGet: fc.record({ path: word, port }), periodSeconds: port }),
    resources: optional({ limits: fc.constant({ cpu: '1', memory: '1Gi' }), requests: fc.constant({ cpu: '5m' }) }),
    volumeMounts: some(fc.record({ mountPath: word, name: word })),
  });
  fc.assert(
    fc.property(some(some(container)), (specs) => {
      const text = asKubectl(
        specs.map((containers, index) => ({
          ...podWith(`p${index}`, {}),
          spec: { containers: containers.map((each, at) => ({ ...each, image: 'i', name: `c${at}` })) },
        })),
      );
      expect(parseDump(flattened(text)).objects).toEqual(parseDump(text).objects);
    }),
    SEEDED,
  );
});
