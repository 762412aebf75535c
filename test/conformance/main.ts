// npm run test:conformance. docs/conformance.md has the flags and the method.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import os from 'node:os';
import { parseArgs } from 'node:util';
import { upstreamBinary } from '../../tools/upstream/binaries.ts';
import { readLeftOut, updateLeftOut } from './left-out.ts';
import { resultOf } from './results.ts';
import { buildSuite, isAboutDns, isSerial, listSpecs, TOOLS } from './suite.ts';

const TARGETS = { coracle: ['coracle'], upstream: ['upstream'], both: ['upstream', 'coracle'] };
const SERIAL_LABS = 2;

const { values: flags, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    on: { type: 'string', default: 'coracle' },
    resume: { type: 'boolean' },
    width: { type: 'string', default: '16' },
    results: { type: 'string' },
  },
});
if (!Object.hasOwn(TARGETS, flags.on)) throw new Error('--on takes coracle, upstream or both');
if (!/^[1-9]\d*$/.test(flags.width)) throw new Error('--width takes a number of specs');
const pattern = new RegExp(positionals[0] ?? '');

// A lab has no route out, so everything is fetched first.
const suite = buildSuite();
upstreamBinary('kubectl');
const scratch = fs.mkdtempSync(`${os.tmpdir()}/conformance-`);
process.on('exit', () => fs.rmSync(scratch, { recursive: true, force: true }));
const chosen = listSpecs(suite, scratch).filter(({ name }) => pattern.test(name));
if (chosen.length === 0) throw new Error(`no spec matches ${pattern}`);

async function runLab(target, results, { name, specs, width }) {
  const job = `${scratch}/${target}-${name}.json`;
  fs.writeFileSync(job, JSON.stringify({ suite, target, specs, width, results, logs: `${results}/${name}` }));
  const command = [process.execPath, '--import=tsx', `${import.meta.dirname}/lab.ts`, job];
  const [status] = await once(spawn(`${TOOLS}/container-lab`, command, { stdio: ['ignore', 1, 2] }), 'exit');
  if (status === 0) return;
  console.error(`The lab ${name} failed on ${target}. Its programs' logs are in ${results}/${name}`);
  process.exitCode = 1;
}

/** Serial specs mostly wait, so they get clusters of their own beside the one that the others share. */
function labsFor(specs) {
  const serial = specs.filter(isSerial);
  const alone = Array.from({ length: SERIAL_LABS }, (_, lab) => ({
    name: `serial-${lab + 1}`,
    specs: serial.filter((_, index) => index % SERIAL_LABS === lab),
    width: 1,
  }));
  const shared = { name: 'shared', specs: specs.filter((spec) => !isSerial(spec)), width: Number(flags.width) };
  return [shared, ...alone].filter((lab) => lab.specs.length > 0);
}

for (const target of TARGETS[flags.on]) {
  const results = `${flags.results ?? `${suite}/results`}/${target}`;
  fs.mkdirSync(results, { recursive: true });
  const leftOut = readLeftOut();
  const specs = chosen.filter((spec) => (target === 'upstream' ? !isAboutDns(spec) : !(spec.name in leftOut)));
  const unpassed = () => specs.filter((spec) => !resultOf(results, spec)?.passed);
  await Promise.all(labsFor(flags.resume ? unpassed() : specs).map((lab) => runLab(target, results, lab)));

  const failed = unpassed();
  const passed = `${specs.length - failed.length} of ${specs.length} passed`;
  console.log(`\n${target}: ${passed}, and ${chosen.length - specs.length} left out. Results are in ${results}`);
  for (const { name } of failed) console.log(`  ${name}`);
  if (target === 'upstream') updateLeftOut(results, specs);
  else if (failed.length > 0) process.exitCode = 1;
}
