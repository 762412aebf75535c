// Builds Go packages that are envtest suites, runs each on upstream and on Coracle in turn, and prints the results.
//   npm run test:suites -- [--runs N] [--width N] [--servers upstream,coracle] [--focus REGEX] [--logs DIR] PACKAGE_FOLDER...
// --width is how many runs go at once. The folders may also be in CORACLE_SUITES, separated as those of the PATH are.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { parseArgs } from 'node:util';
import { COMMAND } from '../../tools/launch.ts';
import { upstreamBinary } from '../../tools/upstream/binaries.ts';
import { buildSuite, runSuite } from './go-suite.ts';
import { isClearlyWorse, report } from './report.ts';

const { values: flags, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    runs: { type: 'string', default: '5' },
    width: { type: 'string', default: '1' },
    servers: { type: 'string', default: 'upstream,coracle' },
    focus: { type: 'string' },
    logs: { type: 'string' },
  },
});
const folders = positionals.length ? positionals : (process.env.CORACLE_SUITES?.split(path.delimiter) ?? []);
if (!folders.length) {
  console.log('Skipped, since no folder was given and CORACLE_SUITES is not set.');
  process.exit(0);
}

const scratch = fs.mkdtempSync(path.join(os.tmpdir(), 'coracle-suites-'));
const ASSETS = {
  upstream: () => path.dirname(upstreamBinary('kube-apiserver')),
  coracle: () =>
    execFileSync(process.execPath, [COMMAND, 'envtest', '--dir', path.join(scratch, 'coracle')], {
      encoding: 'utf8',
    }).trim(),
};
const servers = flags.servers.split(',').map((name) => ({ name, assets: ASSETS[name]() }));
try {
  for (const folder of folders.map((each) => path.resolve(each))) {
    const suite = buildSuite(folder, path.join(scratch, 'suite'));
    const results = Object.fromEntries(servers.map(({ name }) => [name, []]));
    const runs = Array.from({ length: Number(flags.runs) }, (_, run) => servers.map((server) => ({ ...server, run })));
    const queue = runs.flat().values();
    const work = async () => {
      for (const { name, assets, run } of queue) {
        const result = await runSuite(suite, assets, path.join(scratch, `${name}-${run}`), flags.focus);
        results[name].push(result);
        if (!flags.logs || !result.failed.length) continue;
        fs.mkdirSync(flags.logs, { recursive: true });
        fs.writeFileSync(path.join(flags.logs, `${suite.name.replaceAll('/', '-')}-${name}-${run}.log`), result.output);
      }
    };
    await Promise.all(Array.from({ length: Number(flags.width) }, work));
    console.log(report(suite.name, results));
    if (isClearlyWorse(results)) process.exitCode = 1;
  }
} finally {
  fs.rmSync(scratch, { recursive: true, force: true });
}
