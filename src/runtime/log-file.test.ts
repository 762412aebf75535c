import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { readLogFile } from './log-file.ts';

test.each([
  [1, ['two\n']],
  [undefined, ['one\n', 'two\n']],
])(
  'with tailLines %s, a log that is not followed ends where it did when it was asked for',
  async (tailLines, lines) => {
    const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'coracle-test-'));
    onTestFinished(() => fs.rmSync(folder, { recursive: true }));
    const write = (text) => fs.appendFileSync(`${folder}/0.log`, `2025-01-01T00:00:00Z stdout F ${text}\n`);
    write('one');
    write('two');
    const seen = [];
    for await (const { bytes } of readLogFile(`${folder}/0.log`, { tailLines }, () => true)) {
      if (seen.push(String(bytes)) === 1) write('late');
    }
    expect(seen).toEqual(lines);
  },
);
