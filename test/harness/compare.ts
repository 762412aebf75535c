import { createHash } from 'node:crypto';
import { afterAll, expect, test } from 'vitest';
import { connect } from '../../tools/upstream/connection.ts';
import { startUpstream } from '../../tools/upstream/start.ts';
import { readRecordings, writeRecordings } from './recordings.ts';
import { openSession } from './session.ts';

/** Unset: replay recordings. `live`: ask a running upstream. `record`: do that and rewrite the recordings. */
export const upstreamMode = process.env.CORACLE_UPSTREAM;

async function startCoracle({ controllers, settings }) {
  const { assembleCluster } = await import('../../src/cluster/assemble.ts');
  return assembleCluster({
    apiOnly: !controllers,
    nodes: 0,
    serviceCidrs: ['127.96.0.0/16'],
    freeze: true,
    ...settings,
  });
}

async function run(server, name, scenario) {
  const connection = connect(server.kubeconfig);
  const namespace = `ns-${createHash('sha256').update(name).digest('hex').slice(0, 8)}`;
  const { api, transcript, close } = openSession(connection, namespace);
  try {
    await api.quiet.post('/api/v1/namespaces', { metadata: { name: namespace } });
    await api.quiet.post(api.path('v1', 'serviceaccounts'), { metadata: { name: 'default' } });
    await scenario(api, server);
    return transcript;
  } finally {
    close();
    connection.close();
  }
}

/**
 * Starts a file of comparisons: `const compare = comparisons(import.meta.filename)`. Each scenario then runs on
 * upstream (or is replayed) and on Coracle, and the two transcripts must be equal. The file's scenarios share one
 * server of each kind. Options: `controllers` (neither side has nodes), `apiserverFlags` for upstream, and `settings`
 * for Coracle.
 */
export function comparisons(testFile, options = {}) {
  const recordings = readRecordings(testFile);
  const names = [];
  const servers = {};
  afterAll(async () => {
    const current = names.filter((name) => recordings[name]).map((name) => [name, recordings[name]]);
    if (upstreamMode === 'record') writeRecordings(testFile, Object.fromEntries(current));
    await Promise.allSettled(Object.values(servers).map(async (server) => (await server).stop()));
  });

  return (name, scenario) => {
    if (names.includes(name)) throw new Error(`two scenarios are named "${name}"`);
    names.push(name);
    test(name, { timeout: 120_000 }, async () => {
      if (upstreamMode) {
        servers.upstream ??= startUpstream(options);
        recordings[name] = await run(await servers.upstream, name, scenario);
      }
      const expected = recordings[name];
      expect(expected?.length, 'nothing is recorded for this scenario: run `npm run test:record`').toBeGreaterThan(0);
      servers.coracle ??= startCoracle(options);
      const actual = await run(await servers.coracle, name, scenario);
      for (const [index, step] of expected.entries())
        expect.soft(actual[index], `step ${index}: ${step.step}`).toEqual(step);
      expect(actual).toHaveLength(expected.length);
    });
  };
}
