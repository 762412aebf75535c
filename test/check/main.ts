// Whole checks of the example operator: each planted bug must be found once, and the correct form must give no finding.
//   npm run test:check -- [--seeds 20] [--bugs a,b] [--together N]
// --together runs that many checks at once, which keeps every core busy.

import { spawn } from 'node:child_process';
import { json } from 'node:stream/consumers';
import { parseArgs } from 'node:util';
import { semaphore } from '../../src/base/semaphore.ts';
import { COMMAND } from '../../tools/launch.ts';
import { BUGS, example } from './example.ts';

const text = { type: 'string' };
const { values } = parseArgs({ options: { seeds: text, bugs: text, together: text } });
const inTurn = semaphore(Number(values.together ?? 1));

async function check(name, seed, ...bug) {
  const { manifests, steps, command } = example(...bug);
  const flags = ['-f', manifests[0], ...steps.flatMap((step) => ['--step', step]), '--seed', String(seed), '--json'];
  const { findings, plans, seconds } = await inTurn(() =>
    json(
      spawn(process.execPath, [COMMAND, 'check', ...flags, '--', ...command], { stdio: ['ignore', 'pipe', 'ignore'] })
        .stdout,
    ),
  );
  const isRight = findings.length === bug.length && plans.run === plans.total;
  const found = findings.map(({ id, plan }) => `${id} by ${plan}`).join('; ') || 'no findings';
  console.log(
    `${isRight ? 'ok   ' : 'WRONG'} ${name}: ${found}; ${plans.run} plans in ${seconds} s, ${plans.unconfirmed} unconfirmed`,
  );
  if (!isRight) process.exitCode = 1;
}

await Promise.all([
  ...(values.bugs?.split(',').filter(Boolean) ?? Object.keys(BUGS)).map((bug) => check(bug, 1, bug)),
  ...Array.from({ length: Number(values.seeds ?? 20) }, (_, index) => check(`seed ${index + 1}`, index + 1)),
]);
