// The ways in that both servers have. Each takes a site, the files and the step, and resolves to what it was told.
import fs from 'node:fs';
import path from 'node:path';
import { clientOf, scratchFolder } from '../../harness/programs.ts';
import { objectsOf } from './site.ts';

export const STEPS = ['apply', 'again', 'change'];

/** Go's programs otherwise spend much of this test collecting garbage. */
export const SPARING = { GOGC: '800', GOMEMLIMIT: '3GiB' };

export const versionAt = (step) => (file) => (step === 'change' ? { ...file, ...file.next } : file);

/** Upstream lists the faults of a map's entries in any order, and of several unknown fields it names one at random. */
const inAnyOrder = (message = '') =>
  message
    .replace(/\): .*: field not declared/s, '): field not declared')
    .split(/[\s,[\]]+/)
    .sort()
    .join(' ');

async function create(site, files, step) {
  const told = [];
  for (const object of objectsOf(files)) {
    const { status, body, warnings } = await (step === 'change' ? site.replace(object) : site.create(object));
    told.push({ name: object.metadata?.name, status, warnings: warnings.sort(), message: inAnyOrder(body.message) });
  }
  return told;
}

function kubectlApply(...flags) {
  return async ({ server }, files) => {
    const command = ['apply', ...flags, ...files.flatMap(({ file }) => ['-f', file])];
    const { code, stdout } = await clientOf('kubectl', server).attempt(command, { env: SPARING });
    return { code, lines: stdout.split('\n') };
  };
}

/** One chart for each project, with nothing but `crds/`. The largest is installed, and then does not fit in Helm's Secret. */
async function helm({ server }, files, step) {
  const told = {};
  for (const project of new Set(files.map(({ name }) => name.split('/')[1]))) {
    const chart = scratchFolder();
    fs.mkdirSync(path.join(chart, 'crds'));
    fs.writeFileSync(path.join(chart, 'Chart.yaml'), `apiVersion: v2\nname: ${project}\nversion: 1.0.0\n`);
    for (const { file } of files.filter(({ name }) => name.split('/')[1] === project))
      fs.copyFileSync(file, path.join(chart, 'crds', path.basename(file)));
    const command = ['install', `${project}-${step}`, chart];
    const { code, stderr } = await clientOf('helm', server).attempt(command, { env: SPARING });
    told[project] = { code, error: /^Error: .*/m.exec(stderr)?.[0] };
  }
  return told;
}

export const DOORS = {
  create,
  // With its own types for a patch, kubectl does not parse the server's OpenAPI again for each object.
  'kubectl apply': kubectlApply('--openapi-patch=false'),
  'kubectl apply --server-side': kubectlApply('--server-side'),
  'helm install': helm,
};
