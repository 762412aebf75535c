import { expect, test } from 'vitest';
import { succeed } from '../harness/programs.ts';

test("the example operator's tests pass on the built library", async () => {
  expect(
    await succeed(process.execPath, ['--test', '--test-reporter=tap', 'examples/operator/operator.test.mjs']),
  ).toMatch(/# pass 2\n# fail 0/);
});
