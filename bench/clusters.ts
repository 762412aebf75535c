// What a further cluster in one process costs, new or forked: `npm run bench:clusters`.
import type * as Library from '../src/cluster/index.ts';
import { readDefinitions } from './definitions.ts';
import { median } from './figures.ts';

const COUNT = 40;
const OBJECTS = 1000;
const { startCluster }: typeof Library = await import(new URL('../dist/index.js', import.meta.url).href);

function memory(): [resident: number, live: number] {
  globalThis.gc?.();
  const { rss, heapUsed, external } = process.memoryUsage();
  return [rss / 2 ** 20, (heapUsed + external) / 2 ** 20];
}

async function measure(label: string, start: () => Promise<Library.Cluster>): Promise<void> {
  const clusters: Library.Cluster[] = [];
  const times: number[] = [];
  const before: number[] = memory();
  while (clusters.length < COUNT) {
    const began = performance.now();
    clusters.push(await start());
    times.push(performance.now() - began);
  }
  const [resident, live] = memory().map((each, index) => ((each - (before[index] ?? 0)) / COUNT).toFixed(1));
  const [first, usual] = [times[0] ?? 0, median(times)].map((each) => each.toFixed(1));
  console.log(`${label}: ${usual} ms (the first ${first} ms), ${live} MiB of heap, ${resident} MiB resident`);
  await Promise.all(clusters.map((cluster) => cluster.stop()));
}

const parent = await startCluster();
await measure('A further cluster', () => startCluster());

const definitions = readDefinitions();
for (const definition of definitions)
  await parent.client.resource('apiextensions.k8s.io/v1', 'CustomResourceDefinition').create(definition as never);
for (let index = 0; index < OBJECTS; index++) {
  const map = { metadata: { name: `map-${index}` }, data: { text: `${index}`.padEnd(500) } };
  await parent.client.resource('v1', 'ConfigMap').create(map);
}
await parent.settled();
await measure(`A fork with ${definitions.length} CRDs and ${OBJECTS} objects`, () => parent.fork());
await parent.stop();
