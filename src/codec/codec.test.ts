import fc from 'fast-check';
import { expect, test } from 'vitest';
import { structShape } from '../api/schema.ts';
import { stringify } from '../base/json.ts';
import { DecodeError, MAX_DEPTH } from './decode-error.ts';
import { parseJson } from './json.ts';
import { parseExactly } from './json-parser.ts';
import { normalize } from './normalize.ts';
import { decodeMessage } from './protobuf/decode.ts';
import { encodeMessage } from './protobuf/encode.ts';
import { formatYaml, parseYaml } from './yaml.ts';

const seeded = { seed: 1, numRuns: 300 };
const nested = (depth) => `${'['.repeat(depth)}${']'.repeat(depth)}`;

function outcome(decode) {
  try {
    return { value: decode() };
  } catch (error) {
    expect(error).toBeInstanceOf(DecodeError);
    return {};
  }
}

test('the exact parser accepts just what JSON.parse does', () => {
  const pieces = fc.constantFrom(
    '{',
    '}',
    '[',
    ']',
    ',',
    ':',
    '"',
    '"a"',
    '\\',
    'u00e9',
    '1',
    '0',
    '-',
    '.5',
    'e1',
    ' ',
    'true',
    'null',
  );
  const texts = fc.oneof(
    fc.array(pieces).map((each) => each.join('')),
    fc.json({ stringUnit: 'binary' }).filter((text) => !/\d{16}/.test(text)),
  );
  const native = (text) => {
    try {
      return JSON.stringify(JSON.parse(text));
    } catch {
      return undefined;
    }
  };
  fc.assert(
    fc.property(texts, (text) => JSON.stringify(outcome(() => parseExactly(text, false).value).value) === native(text)),
    { seed: 1, numRuns: 3000 },
  );
});

test('every int64 survives JSON, YAML and protobuf', () => {
  const shape = structShape('core.v1.Toleration');
  const property = fc.property(fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n), (integer) => {
    const json = `{"tolerationSeconds":${integer}}`;
    const object = normalize(shape, parseJson(json, true).value);
    expect(stringify(object)).toBe(json);
    expect(parseYaml(formatYaml(object))[0].value).toEqual(object);
    expect(normalize(shape, decodeMessage(shape, encodeMessage(shape, object)))).toEqual(object);
  });
  fc.assert(property, seeded);
});

test('every string survives YAML and protobuf', () => {
  const shape = structShape('core.v1.ConfigMap');
  const text = fc.oneof(
    fc.string({ unit: 'grapheme', maxLength: 80 }),
    fc.constantFrom('y', 'No', '~', '0o7', '1_0', '1e3', '.5', '1:30', '__proto__', ''),
  );
  const property = fc.property(text, text, (key, value) => {
    const object = normalize(shape, { data: Object.fromEntries([[key, value]]) });
    expect(stringify(parseYaml(formatYaml(object.data))[0].value)).toBe(stringify(object.data));
    expect(stringify(normalize(shape, decodeMessage(shape, encodeMessage(shape, object))))).toBe(stringify(object));
  });
  fc.assert(property, seeded);
});

test('damaged protobuf is read or refused, and nothing else', () => {
  const shape = structShape('core.v1.Pod');
  const container = { name: 'a', resources: { limits: { cpu: '1' } }, livenessProbe: { httpGet: { port: 'x' } } };
  const intact = encodeMessage(
    shape,
    normalize(shape, {
      metadata: { labels: { a: 'b' }, creationTimestamp: '2020-01-01T00:00:00Z' },
      spec: { containers: [container] },
    }),
  );
  const property = fc.property(fc.nat(intact.length - 1), fc.nat(255), (at, byte) => {
    outcome(() => normalize(shape, decodeMessage(shape, Buffer.from(intact).fill(byte, at, at + 1))));
  });
  fc.assert(property, { seed: 1, numRuns: 3000 });
});

test('nesting is limited at the documented depth', () => {
  expect(parseJson(nested(MAX_DEPTH)).value).toHaveLength(1);
  expect(() => parseJson(nested(MAX_DEPTH + 1))).toThrow('exceeded max depth');
  expect(() => parseJson(nested(500_000))).toThrow('exceeded max depth');
  expect(() => parseYaml(nested(500_000))).toThrow(DecodeError);
  expect(() => parseYaml(`a: &a ${nested(600)}\nb: ${nested(600).replace('[]', '[*a]')}`)).toThrow(
    'exceeded max depth',
  );
});

test('aliases cannot multiply a long string', () => {
  expect(() => parseYaml(`a: &a ${'x'.repeat(1_000_000)}\nb: [${Array(100).fill('*a')}]`)).toThrow(
    'excessive aliasing',
  );
});

test('nesting in protobuf is limited too', () => {
  const shape = structShape('apiextensions.v1.JSONSchemaProps');
  const negated = (depth) => (depth ? { not: negated(depth - 1) } : {});
  expect(decodeMessage(shape, encodeMessage(shape, negated(MAX_DEPTH - 1)))).toHaveProperty('not');
  expect(() => decodeMessage(shape, encodeMessage(shape, negated(MAX_DEPTH + 1)))).toThrow('exceeded max depth');
});
