// One process of the suite, which runs spec after spec. Ginkgo's parallel mode has it ask a server which is next,
// and post each outcome there.
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import { json } from 'node:stream/consumers';
import { upstreamBinary } from '../../tools/upstream/binaries.ts';
import { background } from './programs.ts';
import { nameOf, PASSED, SUITE_FLAGS } from './suite.ts';

/** Longer than any spec's own patience, so that a failure is told in the spec's words. */
const SPEC_MINUTES = 20;

const outputIn = (folder) =>
  fs
    .readdirSync(folder)
    .filter((file) => file.startsWith('ginkgo-output'))
    .map((file) => fs.readFileSync(`${folder}/${file}`, 'utf8'))
    .join('');

/** Takes specs from `queue` until it is empty or the process dies, and calls `report(spec, outcome)` for each. */
export async function runWorker({ suite, kubeconfig, lab }, queue, report) {
  const folder = fs.mkdtempSync(`${lab}/worker-`);
  let spec = queue.shift();
  let began = Date.now();
  let setupOutput = '';
  let death = 'the suite exited';
  const finish = (failure, output) => {
    report(spec, { seconds: Math.round((Date.now() - began) / 1000), failure, output });
    spec = undefined;
  };

  const routes = {
    '/counter': () => {
      spec ??= queue.shift();
      began = Date.now();
      timer.refresh();
      if (!spec) child.kill('SIGKILL');
      return { index: spec?.index ?? Number.MAX_SAFE_INTEGER };
    },
    '/BeforeSuiteDidRun': ({ CapturedOutput }) => {
      setupOutput = CapturedOutput;
    },
    '/SpecDidComplete': (summary) => {
      if (nameOf(summary) !== spec.name) throw new Error(`asked for ${spec.name}, and got ${nameOf(summary)}`);
      const { Message, ForwardedPanic } = summary.Failure;
      finish(summary.State === PASSED ? undefined : Message || ForwardedPanic || 'skipped', summary.CapturedOutput);
    },
    '/RemoteAfterSuiteData': () => ({ CanRun: true }),
  };
  const server = http.createServer({ keepAliveTimeout: 0 }, async (request, response) => {
    const body = request.method === 'POST' ? await json(request) : undefined;
    response.end(JSON.stringify(routes[request.url]?.(body) ?? {}));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${server.address().port}`;

  const command = [
    `${suite}/bin/e2e.test`,
    ...SUITE_FLAGS,
    `--kubeconfig=${kubeconfig}`,
    `--kubectl-path=${upstreamBinary('kubectl')}`,
    '--disable-log-dump',
    '--ginkgo.noColor',
    '--ginkgo.parallel.total=2',
    `--ginkgo.parallel.synchost=${url}`,
    `--ginkgo.parallel.streamhost=${url}`,
  ];
  const env = { ...process.env, TMPDIR: folder, KUBECACHEDIR: `${lab}/kubectl-cache` };
  const child = background(`${folder}/ginkgo-output-start`, command, { cwd: folder, env });
  const timer = setTimeout(() => {
    death = `not finished after ${SPEC_MINUTES} minutes`;
    child.kill('SIGKILL');
  }, SPEC_MINUTES * 60_000);
  await once(child, 'exit');
  clearTimeout(timer);
  server.close();
  if (spec) finish(death, setupOutput + outputIn(folder));
}
