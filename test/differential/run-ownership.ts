// Usage: npm run test:ownership -- [SEED] [COUNT]
// Sends random sequences to a live upstream and to Coracle, and prints the first difference of each.
import { assembleCluster } from '../../src/cluster/assemble.ts';
import { connect } from '../../tools/upstream/connection.ts';
import { startUpstream } from '../../tools/upstream/start.ts';
import { scrubber } from '../harness/scrub.ts';
import { openSession } from '../harness/session.ts';
import { differences } from './differences.ts';
import { ownershipSequences, perform } from './ownership.ts';

const [seed = 1, count = 100] = process.argv.slice(2).map(Number);

/** Takes out what upstream leaves to chance: the order of problems, and whatever follows from the time. */
function settle({ status, body }, { subresource }) {
  if (status < 300) {
    const managedFields = body.metadata.managedFields?.map((entry) => ({
      ...entry,
      // Keys are in upstream's order too, except that scaling reorders them there until the next write.
      text: subresource === '/scale' ? undefined : JSON.stringify(entry.fieldsV1),
    }));
    return scrubber()({ status, ...body, metadata: { ...body.metadata, managedFields, resourceVersion: undefined } });
  }
  // Coracle does not tell an empty map from none, which shows only where a refusal quotes one.
  const message = body.message.replaceAll('Invalid value: {}', 'Invalid value: null');
  return scrubber()({
    status,
    words: message
      .split(/[\s[\],]+/)
      .sort()
      .join(' '),
    reason: body.reason,
  });
}

async function firstDifference(apis, sequence, tally) {
  for (const [index, step] of sequence.steps.entries()) {
    const answers = await Promise.all(apis.map((api) => perform(api, sequence, step)));
    tally[answers[0].status] = (tally[answers[0].status] ?? 0) + 1;
    const found = [...differences(...answers.map((answer) => settle(answer, step)))];
    if (found.length === 0) continue;
    const details = answers.some(({ status }) => status >= 300)
      ? answers.map(({ status, body }) => `${status} ${body.message ?? ''}`)
      : found.slice(0, 4);
    return [`${sequence.kind} ${sequence.name}, step ${index}: ${JSON.stringify(step)}`, ...details].join('\n  ');
  }
}

const servers = [await startUpstream({}), await assembleCluster({ apiOnly: true, nodes: 0, freeze: true })];
const connections = servers.map(({ kubeconfig }) => connect(kubeconfig));
try {
  const apis = connections.map((connection) => openSession(connection, 'ownership').api);
  for (const api of apis) {
    await api.quiet.post('/api/v1/namespaces', { metadata: { name: api.ns } });
    await api.quiet.post(api.path('v1', 'serviceaccounts'), { metadata: { name: 'default' } });
  }
  const tally = {};
  let failures = 0;
  for (const sequence of ownershipSequences(seed, count)) {
    const difference = await firstDifference(apis, sequence, tally);
    if (!difference) continue;
    failures++;
    console.log(difference);
  }
  console.log(`${failures} of ${count} sequences differ. Upstream's answers: ${JSON.stringify(tally)}`);
  process.exitCode = failures ? 1 : 0;
} finally {
  for (const connection of connections) connection.close();
  await Promise.all(servers.map((server) => server.stop()));
}
