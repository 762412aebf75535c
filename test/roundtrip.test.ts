import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { kindShape } from '../src/api/schema.ts';
import { parseJson } from '../src/codec/json.ts';
import { normalize } from '../src/codec/normalize.ts';
import { decodeMessage, unwrapMessage } from '../src/codec/protobuf/decode.ts';
import { encodeMessage, wrapMessage } from '../src/codec/protobuf/encode.ts';
import { formatYaml, parseYaml } from '../src/codec/yaml.ts';
import { corpus, corpusFiles, SKIP_NOTE } from './harness/shared.ts';

const fixtures = corpusFiles('roundtrip', /\.pb$/).map((file) => [path.basename(file, '.pb'), file]);

describe.skipIf(!corpus)(`upstream's codec fixtures${SKIP_NOTE}`, () => {
  test('all are there', () => expect(fixtures).toHaveLength(182));

  test.each(fixtures)('%s', (_, file) => {
    const [protobuf, json, yaml] = ['.pb', '.json', '.yaml'].map((ending) =>
      fs.readFileSync(file.replace(/\.pb$/, ending)),
    );
    const { apiVersion, kind, bare } = unwrapMessage(protobuf);
    // A watch event's envelope names no type.
    const shape = kindShape(apiVersion || 'v1', kind || 'WatchEvent');

    const decoded = [
      { ...decodeMessage(shape, bare), apiVersion, kind },
      parseJson(json.toString(), true).value,
      parseYaml(yaml.toString())[0].value,
    ].map((value) => normalize(shape, value));

    for (const object of decoded) {
      expect(JSON.stringify(object, null, 2)).toBe(json.toString().trim());
      expect(wrapMessage(apiVersion, kind, encodeMessage(shape, object)).toString('hex')).toBe(
        protobuf.toString('hex'),
      );
      expect(formatYaml(object)).toBe(yaml.toString());
    }
  });
});
