// Plays seeded sequences of requests on a live upstream and on Coracle, and shrinks and prints those that differ.
//   npm run test:differential -- [--seed N] [--count N] [--controllers] [--families a,b] [--only 3,17] [--shrink N] [--keep]
//     [--kubernetes-version 1.33] [--feature-gates A=true,B=false] [--runtime-config api/beta=true] [--kinds Pod,Job]
// --controllers chooses the families that have controllers on. --only names sequences by their index in the family.
// --shrink is how many playings each kind of difference may take, and --keep adds the shrunk sequences to recordings/,
// with those of --only that agree.
import { parseArgs } from 'node:util';
import { readFeatureGates, readRuntimeConfig } from '../../src/api/releases/switches.ts';
import { takeDefects } from '../harness/defects.ts';
import { FAMILY_NAMES, loadFamily, sequenceOf } from './families.ts';
import { judge, signatureOf } from './judge.ts';
import { keptSequences, writeKept } from './kept.ts';
import { setting } from './setting.ts';
import { shrink } from './shrink.ts';
import { openStage } from './stage.ts';

const text = { type: 'string' };
const flag = { type: 'boolean' };
const { values: flags } = parseArgs({
  options: {
    seed: text,
    count: text,
    families: text,
    only: text,
    shrink: text,
    controllers: flag,
    keep: flag,
    kinds: text,
    'kubernetes-version': text,
    'feature-gates': text,
    'runtime-config': text,
  },
});
if (flags['kubernetes-version']) setting.kubernetesVersion = flags['kubernetes-version'];
if (flags['feature-gates']) setting.featureGates = readFeatureGates([flags['feature-gates']]);
if (flags['runtime-config']) setting.runtimeConfig = readRuntimeConfig([flags['runtime-config']]);
if (flags.kinds) process.env.CORACLE_KINDS = flags.kinds;
const seed = Number(flags.seed ?? Date.now() % 1_000_000);
const families = (await Promise.all((flags.families?.split(',') ?? FAMILY_NAMES).map(loadFamily))).filter(
  ({ servers }) => flags.families || Boolean(servers?.controllers) === Boolean(flags.controllers),
);
const hasControllers = families.some(({ servers }) => servers?.controllers);
const count = Number(flags.count ?? (hasControllers ? 200 : 5000));
const required = hasControllers ? 0.98 : 0.995;

const cut = (line, length) => (line.length > length ? `${line.slice(0, length)}…` : line);

function keep({ name }, sequence, { expected }) {
  if (name !== 'corpus') writeKept(name, [...keptSequences(name), { ...setting, sequence, expected }]);
}

async function report(stages, family, index, sequence, found) {
  let verdict = found;
  const stillDiffers = async (candidate) => {
    const again = await judge(stages, family, candidate, 1);
    const same = again.difference && signatureOf(again.difference) === signatureOf(found.difference);
    if (same) verdict = again;
    return same;
  };
  const smallest = await shrink(sequence, stillDiffers, Number(flags.shrink ?? 40));
  const { steps, ...rest } = smallest;
  const { step, theirs, ours, lenient } = verdict.difference;
  const verdicts = [theirs, ours].map((entry) => entry?.answer?.status);
  const gist = ({ status, body }) => `${status} ${JSON.stringify(body?.details?.causes ?? body?.message ?? '')}`;
  const lines =
    verdicts[0] !== verdicts[1] && !verdicts.includes(undefined)
      ? [`upstream: ${gist(theirs.answer)}`, `Coracle:  ${gist(ours.answer)}`]
      : verdict.difference.lines;
  console.log(
    [
      `${family.name} ${index}${lenient ? ', which upstream refuses and Coracle accepts' : ''}: ${cut(JSON.stringify(rest), 1500)}`,
      ...steps.map((each) => cut(JSON.stringify(each), 1200)),
      `differs at ${step}`,
      ...lines.slice(0, 6).map((line) => `  ${cut(line, 900)}`),
    ].join('\n  '),
  );
  if (flags.keep) keep(family, smallest, verdict);
}

async function run(family, indexes) {
  const tally = { sequences: indexes.length, steps: 0, differing: [], lenient: 0, varied: 0 };
  const shown = new Set();
  await family.prepare?.();
  const stages = await Promise.all(['upstream', 'coracle'].map((side) => openStage(side, family, setting)));
  const queue = indexes.values();
  const work = async () => {
    for (const index of queue) {
      const sequence = sequenceOf(family, seed, index);
      const verdict = await judge(stages, family, sequence);
      tally.steps += sequence.steps.length;
      if (!verdict.difference) {
        if (verdict.varied) tally.varied++;
        if (flags.keep && flags.only) keep(family, sequence, verdict);
        continue;
      }
      tally.differing.push(index);
      if (verdict.difference.lenient) tally.lenient++;
      if (!flags.only && shown.has(signatureOf(verdict.difference))) continue;
      shown.add(signatureOf(verdict.difference));
      await report(stages, family, index, sequence, verdict);
    }
  };
  try {
    await Promise.all(Array.from({ length: family.concurrency }, work));
  } finally {
    await Promise.all(stages.map((stage) => stage.stop()));
    await family.finish?.();
  }
  return tally;
}

const shares = families.reduce((sum, { share }) => sum + share, 0);
const total = { sequences: 0, agreeing: 0, lenient: 0 };
for (const family of families) {
  const indexes = flags.only?.split(',').map(Number) ?? [...Array(Math.ceil((count * family.share) / shares)).keys()];
  if (!indexes.length) {
    console.log(`== ${family.name}: skipped, since CORACLE_SHARED is not set`);
    continue;
  }
  const { sequences, steps, differing, lenient, varied } = await run(family, indexes);
  const agreeing = sequences - differing.length;
  console.log(
    `== ${family.name}: ${agreeing} of ${sequences} agree, in ${steps} steps; upstream varied in ${varied} of those. Differing: ${differing.join(',') || 'none'}`,
  );
  total.sequences += sequences;
  total.agreeing += agreeing;
  total.lenient += lenient;
}
const agreement = total.agreeing / total.sequences;
console.log(
  `Seed ${seed}: ${total.agreeing} of ${total.sequences} sequences agree (${(100 * agreement).toFixed(2)}%). In ${total.lenient}, upstream refuses what Coracle accepts.`,
);
const defects = new Set(takeDefects());
for (const defect of defects) console.log(`Coracle caught a JavaScript error: ${defect}`);
process.exitCode = agreement >= required && !total.lenient && !defects.size ? 0 : 1;
