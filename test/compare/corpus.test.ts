// Other projects' manifests, sent to both servers. Their answers hold those projects' data, so none is recorded.
import path from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { assembleCluster } from '../../src/cluster/assemble.ts';
import { connect } from '../../tools/upstream/connection.ts';
import { startUpstream } from '../../tools/upstream/start.ts';
import { disagreements } from '../differential/verdict.ts';
import { upstreamMode } from '../harness/compare.ts';
import { openSession } from '../harness/session.ts';
import { corpus, corpusFiles, objectsIn, SKIP_NOTE } from '../harness/shared.ts';

describe.runIf(corpus && upstreamMode)(`the corpus${SKIP_NOTE}`, { timeout: 300_000 }, () => {
  let servers;
  let connections;
  const both = (call) => Promise.all(connections.map((connection) => call(openSession(connection, '').api.quiet)));

  beforeAll(async () => {
    servers = [
      await startUpstream(),
      await assembleCluster({ apiOnly: true, serviceCidrs: ['127.96.0.0/16'], freeze: true }),
    ];
    connections = servers.map(({ kubeconfig }) => connect(kubeconfig));
  });
  afterAll(async () => {
    for (const connection of connections) connection.close();
    await Promise.all(servers.map((server) => server.stop()));
  });

  const namespaces = new Set();
  async function collectionFor({ apiVersion, kind, metadata }) {
    const root = `${apiVersion.includes('/') ? '/apis' : '/api'}/${apiVersion}`;
    const [listed] = await both((api) => api.get(root));
    const resource = listed.body.resources?.find((each) => each.kind === kind && !each.name.includes('/'));
    if (!resource?.namespaced) return `${root}/${resource?.name ?? `${kind.toLowerCase()}s`}`;
    const name = /^[a-z0-9-]+$/.test(metadata?.namespace ?? '') ? metadata.namespace : 'default';
    if (!namespaces.has(name)) {
      namespaces.add(name);
      await both((api) => api.post('/api/v1/namespaces', { metadata: { name } }));
      await both((api) => api.post(`/api/v1/namespaces/${name}/serviceaccounts`, { metadata: { name: 'default' } }));
    }
    return `${root}/namespaces/${name}/${resource.name}`;
  }

  /** Dry runs, so that no webhook or APIService of theirs is ever registered, let alone dialled. */
  async function send(files, query = '?dryRun=All') {
    const outcomes = [];
    for (const file of files) {
      for (const object of objectsIn(file)) {
        const collection = await collectionFor(object);
        const created = await both((api) => api.post(`${collection}${query}`, object));
        const name = encodeURIComponent(object.metadata?.name ?? 'unnamed');
        const applied = query
          ? await both((api) => api.patch(`${collection}/${name}${query}&fieldManager=a`, 'apply', object))
          : created;
        // Of several unknown fields, upstream names one at random, and it lists other errors in any order.
        for (const { body } of applied)
          body.message &&= body.message
            .replace(/\): .*: field not declared/, '): field not declared')
            .split('\n')
            .sort()
            .join('\n');
        const differences = [created, applied].flatMap((answers) => disagreements(answers));
        expect.soft(differences, `${path.relative(corpus, file)}: ${object.kind} ${name}`).toEqual([]);
        outcomes.push({ file, accepted: [201, 409].includes(created[1].status) });
      }
    }
    return outcomes;
  }

  test('examples and rendered charts', async () => {
    const outcomes = await send([
      ...corpusFiles('examples', /\.(ya?ml|json)$/),
      ...corpusFiles('manifests', /\.yaml$/),
    ]);
    expect(outcomes.filter(({ accepted }) => accepted).length).toBeGreaterThan(250);
  });

  test('CRDs, their samples and the Gateway examples', async () => {
    const files = corpusFiles('crds', /\.ya?ml$/);
    const definitions = await send(
      files.filter((file) => !file.includes('/samples/')),
      '',
    );
    expect(definitions.filter(({ accepted }) => accepted)).toHaveLength(53);
    const established = ({ body }) =>
      body.items.every(({ status }) =>
        status.conditions?.some((each) => each.type === 'Established' && each.status === 'True'),
      );
    await expect
      .poll(
        async () =>
          (await both((api) => api.get('/apis/apiextensions.k8s.io/v1/customresourcedefinitions'))).every(established),
        { timeout: 60_000, interval: 1000 },
      )
      .toBe(true);

    expect((await send(files.filter((file) => file.includes('/samples/')))).length).toBeGreaterThan(50);
    const refusedFiles = async (folder) =>
      new Set((await send(corpusFiles(folder, /\.yaml$/))).filter(({ accepted }) => !accepted).map(({ file }) => file));
    expect(await refusedFiles('gateway-examples/valid')).toEqual(new Set());
    expect((await refusedFiles('gateway-examples/invalid')).size).toBe(30);
  });
});
