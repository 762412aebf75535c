// One plan for each planted bug. `npm run test:check` has the whole checks.
import { expect, test } from 'vitest';
import { check } from '../../src/library/index.ts';
import { BUGS, example } from './example.ts';

// This one races with its own watch even when nothing is done to it, so a busy machine can show it in the clean runs.
const { 'trusts-cache': _, ...certain } = BUGS;

test.concurrent.for(Object.entries(certain))(
  '%s is found',
  { timeout: 120_000 },
  async ([bug, [id, replay]], { expect }) => {
    const { findings } = await check({ ...example(bug), patience: '2s', replay });
    expect(findings).toMatchObject([{ id, plan: replay }]);
    expect(findings[0].history.length).toBeGreaterThan(0);
  },
);

test('the correct form passes a plan of every type', { timeout: 240_000 }, async () => {
  const { findings, plans, notes } = await check({ ...example(), steps: example().steps.slice(1), patience: '6s' });
  expect([findings, notes, plans.run]).toEqual([[], [], plans.total]);
  expect(plans.run - plans.notApplicable).toBeGreaterThan(50);
});
