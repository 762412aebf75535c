import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { gunzipSync } from 'node:zlib';
import { expect, onTestFinished, test } from 'vitest';
import { startCluster } from '../../src/cluster/index.ts';
import { connect } from '../../tools/upstream/connection.ts';

test('large lists that overlap each keep their own content, although memory is reused', async () => {
  const cluster = await startCluster({ apiOnly: true });
  const api = connect(cluster.kubeconfig);
  onTestFinished(() => cluster.stop().finally(api.close));
  const maps = cluster.client.resource('v1', 'ConfigMap');
  const path = '/api/v1/namespaces/default/configmaps';
  for (const letter of 'ab') {
    for (let index = 0; index < 12; index++)
      await maps.create({
        metadata: { name: letter + index, labels: { letter } },
        data: { text: letter.repeat(500_000) },
      });
  }
  const lettersIn = (body) => [
    ...new Set(JSON.parse(body).items.flatMap(({ data }) => data.text.replace(/(.)\1{999}/g, '$1').split(''))),
  ];
  const listOf = (letter) => `${path}?labelSelector=letter%3D${letter}`;

  await api.send('GET', listOf('b'));
  // It is larger than the stream's window, so its end waits for the reader.
  const slow = api.open('GET', listOf('a'));
  await once(slow, 'response');
  for (let round = 0; round < 2; round++) {
    const [plain, packed] = await Promise.all([
      api.send('GET', listOf('b')),
      api.send('GET', listOf('a'), undefined, { 'accept-encoding': 'gzip' }),
    ]);
    expect([lettersIn(plain.body), lettersIn(gunzipSync(packed.body))]).toEqual([['b'], ['a']]);
  }
  await api.send('GET', listOf('b'));
  expect(lettersIn(await text(slow))).toEqual(['a']);
});

test('pages with a selector have every match once, however far apart the matches are', async () => {
  const cluster = await startCluster({ apiOnly: true });
  onTestFinished(() => cluster.stop());
  const maps = cluster.client.resource('v1', 'ConfigMap');
  const wanted = ['000', '063', '064', '065', '590', '598'];
  for (let index = 0; index < 600; index++) {
    const name = String(index).padStart(3, '0');
    await maps.create({ metadata: { name, labels: { wanted: String(wanted.includes(name)) } } });
  }
  for (const limit of [1, 4]) {
    const names = [];
    let page;
    do {
      page = await maps.list({ labelSelector: 'wanted=true', limit, continue: page?.metadata.continue });
      names.push(...page.items.map(({ metadata }) => metadata.name));
    } while (page.metadata.continue);
    expect(names).toEqual(wanted);
  }
});
