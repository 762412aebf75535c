// Changes one thing at a time in valid objects of every kind, sends each to a live upstream and to Coracle, in JSON
// and in protobuf, and prints one example of each kind of difference.
//   npm run test:differential -- [--seed N] [--count N] [--kinds Pod,Job] [--operations create,status] [--ordered] [--custom]
// Without --count it tries every case. The objects are in samples/, or with --custom the corpus's custom resources.
import fs from 'node:fs';
import { parseArgs } from 'node:util';
import { assembleCluster } from '../../src/cluster/assemble.ts';
import { Catalog } from '../../src/registry/catalog.ts';
import { builtInResources } from '../../src/resources/index.ts';
import { connect } from '../../tools/upstream/connection.ts';
import { startUpstream } from '../../tools/upstream/start.ts';
import { openSession } from '../harness/session.ts';
import { installCorpus } from './custom-samples.ts';
import { dice } from './dice.ts';
import { vocabularyOf } from './mutations.ts';
import { Subject } from './subject.ts';
import { disagreements } from './verdict.ts';

const REQUIRED_AGREEMENT = 0.995;
const serviceCidrs = ['127.96.0.0/16'];
const text = { type: 'string' };
const { values: flags } = parseArgs({
  options: {
    seed: text,
    count: text,
    kinds: text,
    operations: text,
    ordered: { type: 'boolean' },
    custom: { type: 'boolean' },
  },
});
const seed = Number(flags.seed ?? Date.now() % 1_000_000);
const chosen = (list, value) => !list || list.split(',').includes(value);

async function readSamples() {
  const folder = new URL('samples/', import.meta.url);
  const modules = await Promise.all(fs.readdirSync(folder).map((name) => import(new URL(name, folder).href)));
  return modules.flatMap(({ samples }) => JSON.parse(JSON.stringify(samples)));
}

/** Each kind gets a share of `count` that grows with the square root of its cases, so that Pods do not crowd out the rest. */
function draw(cases, count) {
  const { next } = dice(seed);
  const sizes = new Map();
  for (const { subject } of cases) sizes.set(subject.resource, (sizes.get(subject.resource) ?? 0) + 1);
  const ranked = cases
    .map((each) => [next() * Math.sqrt(sizes.get(each.subject.resource)), each])
    .sort((a, b) => a[0] - b[0]);
  return ranked.slice(0, count).map(([, each]) => each);
}

const tally = new Map();
const shown = new Set();
let unanswered = 0;

function judge(subject, label, lines) {
  const name = `${subject.resource.apiVersion} ${subject.resource.kind}`;
  const [total, differing] = tally.get(name) ?? [0, 0];
  tally.set(name, [total + 1, differing + (lines.length ? 1 : 0)]);
  const signature = name + lines.map((line) => line.replace(/\\?"[^"]*"|-?\d+|\{.*\}|\[.*\]/g, '').slice(0, 110));
  if (!lines.length || shown.has(signature)) return;
  shown.add(signature);
  console.log(
    [`${subject.resource.kind} ${subject.sample.metadata.name}: ${label.slice(0, 200)}`, ...lines].join('\n    '),
  );
}

async function tryAll(subject, cases) {
  const queue = [...cases];
  const work = async () => {
    for (let each = queue.shift(); each; each = queue.shift()) {
      const label = `${each.operation} ${each.path.join('.')} = ${JSON.stringify(each.value)}`;
      const inJson = await subject.attempt(each, false);
      // Some malformed objects crash upstream's handler, which leaves nothing to compare with.
      if (inJson[0].status === 0) {
        unanswered++;
        continue;
      }
      const lines = disagreements(inJson, flags.ordered);
      if (lines.length || subject.resource.custom) judge(subject, label, lines);
      else judge(subject, `${label} (protobuf)`, disagreements(await subject.attempt(each, true), flags.ordered));
    }
  };
  await Promise.all([work(), work(), work(), work()]);
}

const servers = [await assembleCluster({ apiOnly: true, serviceCidrs, freeze: true })];
servers.unshift(await startUpstream());
const connections = servers.map(({ kubeconfig }) => connect(kubeconfig));
try {
  const apis = connections.map((connection) => openSession(connection, '').api.quiet);
  const catalog = new Catalog((catalog) => builtInResources({ store: {}, serviceCidrs, catalog }));
  const samples = flags.custom ? await installCorpus(apis, catalog) : await readSamples();
  const subjects = samples
    .filter(({ kind }) => chosen(flags.kinds, kind))
    .map(
      (sample, index) => new Subject(sample, catalog.byKind(sample.apiVersion, sample.kind), apis, `sample-${index}`),
    );
  const vocabulary = vocabularyOf(subjects.map(({ resource, sample }) => [resource.shape, sample]));
  const all = subjects.flatMap((subject) => subject.cases(vocabulary).map((each) => ({ subject, ...each })));
  const cases = draw(
    all.filter(({ operation }) => chosen(flags.operations, operation)),
    Number(flags.count ?? Infinity),
  );

  for (const subject of subjects) {
    const own = cases.filter((each) => each.subject === subject);
    await subject.prepare();
    await tryAll(
      subject,
      own.filter(({ operation }) => operation === 'create'),
    );
    const answers = await subject.store();
    judge(subject, 'the sample itself', disagreements(answers, flags.ordered));
    if (answers[0].status >= 300)
      console.log(`upstream refuses the sample ${subject.item}: ${answers[0].body.message}`);
    else if (answers[1].status < 300)
      await tryAll(
        subject,
        own.filter(({ operation }) => operation !== 'create'),
      );
    await subject.remove();
  }

  const [total, differing] = [0, 1].map((column) => [...tally.values()].reduce((sum, row) => sum + row[column], 0));
  for (const [name, row] of tally) if (row[1]) console.log(`${name}: ${row[1]} of ${row[0]} differ`);
  const agreement = 1 - differing / total;
  console.log(
    `Seed ${seed}: ${total - differing} of ${total} cases agree (${(100 * agreement).toFixed(2)}%), over ${tally.size} kinds, drawn from ${all.length}.`,
  );
  if (unanswered) console.log(`Upstream gave no answer to ${unanswered} more.`);
  process.exitCode = agreement >= REQUIRED_AGREEMENT ? 0 : 1;
} finally {
  for (const connection of connections) connection.close();
  await Promise.all(servers.map((server) => server.stop()));
}
