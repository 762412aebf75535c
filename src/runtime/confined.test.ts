import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { makeWithin } from './confined.ts';

function volumeWithLinks() {
  const top = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'coracle-test-')));
  onTestFinished(() => fs.rmSync(top, { recursive: true }));
  for (const name of ['volume', 'outside']) fs.mkdirSync(`${top}/${name}`);
  const links = {
    dangling: `${top}/outside/made`,
    climbing: '../outside/made',
    out: '../outside',
    chained: 'dangling',
    through: 'out/made',
    loop: 'loop',
    inner: 'a/b',
  };
  for (const [name, target] of Object.entries(links)) fs.symlinkSync(target, `${top}/volume/${name}`);
  return { volume: `${top}/volume`, outside: `${top}/outside` };
}

describe.runIf(process.platform === 'linux').each([true, false])(
  'on Linux, whose /proc it needs, with isFile %s',
  (isFile) => {
    test.each(['dangling', 'dangling/x', 'climbing', 'out/x', 'chained', 'through', 'loop', '../outside/x'])(
      '%s makes nothing outside the volume',
      async (relative) => {
        const { volume, outside } = volumeWithLinks();
        await expect(makeWithin(volume, relative, { isFile })).rejects.toThrow('leads out of its volume');
        expect(fs.readdirSync(outside)).toEqual([]);
      },
    );

    test('a path may pass through 40 links', async () => {
      const { volume } = volumeWithLinks();
      for (let count = 1; count <= 41; count++) fs.symlinkSync(`l${count - 1}`, `${volume}/l${count}`);
      await expect(makeWithin(volume, 'l41', { isFile })).rejects.toThrow('leads out of its volume');
      expect(await makeWithin(volume, 'l40', { isFile })).toBe(`${volume}/l0`);
    });

    test('a link that stays inside is followed', async () => {
      const { volume } = volumeWithLinks();
      expect(await makeWithin(volume, 'inner/c', { isFile })).toBe(`${volume}/a/b/c`);
      expect(fs.statSync(`${volume}/a/b/c`).isFile()).toBe(isFile);
    });
  },
);
