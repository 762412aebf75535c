import { execFile } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { COMMAND } from '../../tools/launch.ts';
import { scratchFolder } from '../harness/programs.ts';

test('bytecode is kept for each set of flags, is used again, and is replaced if it is damaged', async () => {
  const dist = scratchFolder();
  for (const name of ['coracle.cjs', 'command.cjs'])
    fs.copyFileSync(path.join(path.dirname(COMMAND), name), path.join(dist, name));
  const run = (...flags) =>
    promisify(execFile)(process.execPath, [
      ...flags,
      path.join(dist, 'coracle.cjs'),
      'exec',
      '--',
      process.execPath,
      '-v',
    ]);
  const folders = () => fs.readdirSync(path.join(dist, 'bytecode'));

  await run();
  const file = path.join(dist, 'bytecode', folders()[0], 'exec');
  const { ino } = fs.statSync(file);
  await run('--no-opt');
  await run();
  expect([folders().length, fs.statSync(file).ino]).toEqual([2, ino]);

  const damaged = fs.readFileSync(file).fill(0, 400_000, 404_096);
  fs.writeFileSync(file, damaged);
  expect((await run()).stdout).toContain(process.version);
  expect(fs.readFileSync(file).equals(damaged)).toBe(false);
}, 60_000);
