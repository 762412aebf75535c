import { createHash } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { afterAll, expect, test } from 'vitest';
import { connect } from '../../tools/upstream/connection.ts';
import { readRecordings, writeRecordings } from './recordings.ts';
import { startCoracle, startUpstream } from './servers.ts';
import { openSession } from './session.ts';

/** Unset: replay recordings. `live`: ask a running upstream. `record`: do that and rewrite the recordings. */
export const upstreamMode = process.env.CORACLE_UPSTREAM;

const LIVE_TRIES = 3;
/** For a try that waits on no controller. */
const PATIENCE_MS = 70_000;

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
 * server of each kind. Options: `kubernetesVersion`, `featureGates` and `runtimeConfig` for both; `controllers`; `nodes`, how many simulated ones both sides get; `addOns`, those of our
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

  async function askUpstream(name, scenario) {
    servers.upstream ??= startUpstream(options);
    const patience = options.controllers ? [] : [sleep(PATIENCE_MS, undefined, { ref: false })];
    const transcript = await Promise.race([run(await servers.upstream, name, scenario), ...patience]);
    if (!transcript) throw new Error(`upstream did not finish "${name}" within ${PATIENCE_MS} ms`);
    return transcript;
  }

  /**
   * A live upstream races with its own caches and repair loops. So if it fails, or departs from its own recording, it is
   * asked again on a new server. Coracle's transcript is made once, and is never the reason for another try.
   */
  async function expectedOf(name, scenario) {
    if (upstreamMode === 'record') recordings[name] = await askUpstream(name, scenario);
    if (upstreamMode !== 'live') return recordings[name];
    for (let tries = LIVE_TRIES; tries > 1; tries--) {
      const transcript = await askUpstream(name, scenario).catch((error) => console.warn(error));
      // Through JSON, which drops undefined members as the recording did.
      if (transcript && isDeepStrictEqual(JSON.parse(JSON.stringify(transcript)), recordings[name])) return transcript;
      console.warn(`upstream departed from its recording of "${name}", and is asked again`);
      await (await servers.upstream.catch(() => {}))?.stop();
      delete servers.upstream;
    }
    return askUpstream(name, scenario);
  }

  return (name, scenario) => {
    if (names.includes(name)) throw new Error(`two scenarios are named "${name}"`);
    names.push(name);
    test(name, { timeout: 240_000 }, async () => {
      // A kubelet removes the containers that it does not know, so the two take turns at containerd.
      const takesTurns = upstreamMode && options.kubelet && options.settings?.runtime === 'cri';
      if (takesTurns) await stopServers();
      const expected = await expectedOf(name, scenario);
      if (takesTurns) await stopServers();
      expect(expected?.length, 'nothing is recorded for this scenario: run `npm run test:record`').toBeGreaterThan(0);
      servers.coracle ??= startCoracle(options);
      const actual = await run(await servers.coracle, name, scenario);
      for (const [index, step] of expected.entries())
        expect.soft(actual[index], `step ${index}: ${step.step}`).toEqual(step);
      expect(actual).toHaveLength(expected.length);
    });
  };
}
