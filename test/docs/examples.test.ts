// The code blocks of the README and the docs, run as they stand against the built package.

import { expect, test } from 'vitest';
import { upstreamMode } from '../harness/compare.ts';
import { posixTest } from '../harness/systems.ts';
import { codeBlocks } from './blocks.ts';
import { NOT_RUN, PLANS } from './plans.ts';
import { userProject } from './user-project.ts';

const blocks = codeBlocks();

test('every block is run, or is listed with the reason why not', () => {
  const keys = [...Object.keys(PLANS), ...Object.keys(NOT_RUN)];
  const listed = blocks.map(({ name }) => keys.find((key) => name.startsWith(key)) ?? name);
  expect(listed.toSorted()).toEqual(keys.toSorted());
});

for (const [key, { before = '', after = '', file, command = '', prints }] of Object.entries(PLANS)) {
  const text = [before, blocks.find(({ name }) => name.startsWith(key))?.code, after].join('\n');
  const programs = ['kubectl', 'helm'].filter((name) => (file ? command : text).includes(`${name} `));
  // `npm test` needs nothing but Node.
  const isSkipped = !upstreamMode && (programs.length > 0 || (file ? command : text).includes('python'));
  const note = isSkipped ? ' (skipped: it runs in `npm run test:upstream`)' : '';

  (isSkipped ? test.skip : posixTest)(`${key}${note}`, { timeout: 120_000 }, async () => {
    const project = userProject(programs);
    if (file) project.save(file, text);
    const { code, output } = await project.type(file ? command : text);
    expect(code, output).toBe(0);
    for (const expected of prints) expect(output).toMatch(expected);
  });
}
