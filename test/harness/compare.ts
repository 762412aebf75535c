import { createHash } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { afterAll, expect, test } from 'vitest';
import { connect } from '../../tools/upstream/connection.ts';
import { readRecordings, writeRecordings } from './recordings.ts';
import { openSession } from './session.ts';

/** Unset: replay recordings. `live`: ask a running upstream. `record`: do that and rewrite the recordings. */
export const upstreamMode = process.env.CORACLE_UPSTREAM;

const LIVE_TRIES = 3;
/** For a try that waits on no controller. */
const PATIENCE_MS = 70_000;

async function startUpstream(options) {
  return (await import('./joined.ts')).startJoinedUpstream(options);
}

async function startCoracle({ controllers, nodes = 0, addOns = [], optional = [], settings }) {
  const { assembleCluster } = await import('../../src/cluster/assemble.ts');
  const unwanted = controllers && (await import('./joined.ts')).ADD_ONS.filter((name) => !addOns.includes(name));
  return assembleCluster({
    apiOnly: !controllers,
    controllers: controllers ? ['*', ...optional, '-metrics-server', ...unwanted.map((name) => `-${name}`)] : undefined,
    nodes,
    serviceCidrs: ['127.96.0.0/16'],
    freeze: true,
    ...settings,
  });
}

async function run(server, name, scenario) {
  const connection = connect(server.kubeconfig);
  const namespace = `ns-${createHash('sha256').update(name).digest('hex').slice(0, 8)}`;
  const { api, transcript, close } = openSession(connection, namespace, server.clock);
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
 * server of each kind. Options: `controllers`; `nodes`, how many simulated ones both sides get; `addOns`, those of our
 * controllers that upstream lacks and both sides get; `optional`, controllers that are off by
 * default; `apiserverFlags` and `managerFlags` for upstream; and `settings`
 * for Coracle.
 */
export function comparisons(testFile, options = {}) {
  const recordings = readRecordings(testFile);
  const names = [];
  let servers = {};
  const stopServers = async () => {
    await Promise.allSettled(Object.values(servers).map(async (server) => (await server).stop()));
    servers = {};
  };
  afterAll(async () => {
    const current = names.filter((name) => recordings[name]).map((name) => [name, recordings[name]]);
    if (upstreamMode === 'record') writeRecordings(testFile, Object.fromEntries(current));
    await stopServers();
  });

  async function transcripts(name, scenario) {
    if (upstreamMode) {
      servers.upstream ??= startUpstream(options);
      recordings[name] = await run(await servers.upstream, name, scenario);
    }
    expect(
      recordings[name]?.length,
      'nothing is recorded for this scenario: run `npm run test:record`',
    ).toBeGreaterThan(0);
    servers.coracle ??= startCoracle(options);
    return [recordings[name], await run(await servers.coracle, name, scenario)];
  }

  /** A live upstream races with its own caches and repair loops, so it gets more than one try, on new servers. */
  async function settledTranscripts(name, scenario) {
    for (let tries = upstreamMode === 'live' ? LIVE_TRIES : 1; tries > 1; tries--) {
      const patience = options.controllers ? [] : [sleep(PATIENCE_MS, undefined, { ref: false })];
      const both = await Promise.race([transcripts(name, scenario), ...patience]).catch((error) => console.warn(error));
      // Through JSON, since `toEqual`, which has the last word, takes an undefined member as absent.
      if (both && isDeepStrictEqual(...JSON.parse(JSON.stringify(both)))) return both;
      console.warn(`"${name}" did not agree with upstream, and is tried again`);
      await stopServers();
    }
    return transcripts(name, scenario);
  }

  return (name, scenario) => {
    if (names.includes(name)) throw new Error(`two scenarios are named "${name}"`);
    names.push(name);
    test(name, { timeout: 240_000 }, async () => {
      const [expected, actual] = await settledTranscripts(name, scenario);
      for (const [index, step] of expected.entries())
        expect.soft(actual[index], `step ${index}: ${step.step}`).toEqual(step);
      expect(actual).toHaveLength(expected.length);
    });
  };
}
