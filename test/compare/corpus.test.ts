// Other projects' manifests, through every door of both servers. The answers are theirs too, so none is recorded.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { assembleCluster } from '../../src/cluster/assemble.ts';
import { startCluster } from '../../src/cluster/index.ts';
import { launchCoracle } from '../../tools/launch.ts';
import { startUpstream } from '../../tools/upstream/start.ts';
import { differences } from '../differential/differences.ts';
import { upstreamMode } from '../harness/compare.ts';
import { scratchFolder } from '../harness/programs.ts';
import { scrubber } from '../harness/scrub.ts';
import { corpus, SKIP_NOTE } from '../harness/shared.ts';
import { DOORS, SPARING, STEPS, versionAt } from './corpus/doors.ts';
import { corpusRounds, isDefinition, labelOf, wayOut } from './corpus/rounds.ts';
import { objectsOf, siteOf, surroundingsOf } from './corpus/site.ts';

/** The corpus's webhook configurations are stored, and never called. */
const WEBHOOKS = ['MutatingAdmissionWebhook', 'ValidatingAdmissionWebhook'];
const OPTIONS = { apiOnly: true, disableAdmissionPlugins: WEBHOOKS };

test('an object that could lead a server off loopback is recognized', () => {
  const url = { clientConfig: { url: 'https://example.test' } };
  const leading = [
    { kind: 'ValidatingWebhookConfiguration', webhooks: [url] },
    { kind: 'CustomResourceDefinition', spec: { conversion: { webhook: url } } },
    { kind: 'Service', metadata: { name: 'called' }, spec: { externalName: 'example.test' } },
    { kind: 'Endpoints', metadata: { name: 'called' } },
    { kind: 'EndpointSlice', metadata: { labels: { 'kubernetes.io/service-name': 'called' } } },
  ];
  expect(leading.filter((object) => !wayOut(object, ['called']))).toEqual([]);
  expect(wayOut({ kind: 'Service', metadata: { name: 'called' }, spec: {} }, ['called'])).toBeUndefined();
});

function comparable(object) {
  // Upstream's controllers race to add their conditions.
  if (object && isDefinition(object)) object.status.conditions.sort((a, b) => a.type.localeCompare(b.type));
  if (object?.kind !== 'APIService') return scrubber()(object);
  // Its status says how far a controller has got.
  const managedFields = object.metadata.managedFields.filter(({ subresource }) => !subresource);
  return scrubber()({ ...object, status: undefined, metadata: { ...object.metadata, managedFields } });
}

/** Without the records that each way of applying keeps for itself, and addresses, whose range is no option of a start. */
function withoutRecords({ metadata: { managedFields: _fields, annotations = {}, ...metadata }, ...rest }) {
  const { 'kubectl.kubernetes.io/last-applied-configuration': _last, ...others } = annotations;
  const isDrawn = rest.kind === 'Service' && rest.spec.clusterIP !== 'None';
  const spec = isDrawn ? { ...rest.spec, clusterIP: undefined, clusterIPs: undefined } : rest.spec;
  return { ...rest, spec, metadata: { ...metadata, annotations: others } };
}

async function storedOf(site, files) {
  const stored = {};
  for (const { name, objects } of files) stored[name] = (await Promise.all(objects.map(site.read))).map(comparable);
  return stored;
}

const expectAlike = (upstream, coracle, label) =>
  expect
    .soft(
      [...differences(upstream, coracle)].slice(0, 20).map((line) => line.slice(0, 900)),
      label,
    )
    .toEqual([]);

describe.runIf(corpus && upstreamMode)(`the corpus${SKIP_NOTE}`, { timeout: 900_000 }, () => {
  let scratch;
  let rounds;
  let upstream;
  let coracle;
  let surroundings;
  const transcripts = {};

  beforeAll(async () => {
    scratch = fs.mkdtempSync(path.join(os.tmpdir(), 'coracle-corpus-'));
    rounds = corpusRounds(scratch);
    surroundings = surroundingsOf(objectsOf(rounds.flat()));
    for (const [name, value] of Object.entries(SPARING)) vi.stubEnv(name, value);
    upstream = siteOf(await startUpstream({ apiserverFlags: [`--disable-admission-plugins=${WEBHOOKS}`] }));
    coracle = siteOf(await assembleCluster({ ...OPTIONS, serviceCidrs: ['127.96.0.0/16'], freeze: true }));
    for (const site of [upstream, coracle]) for (const object of surroundings) await site.create(object);
  });
  afterAll(async () => {
    for (const site of [upstream, coracle]) {
      site?.close();
      await site?.server.stop();
    }
    fs.rmSync(scratch, { recursive: true, force: true });
  });

  async function removeAll(site, files) {
    const lasting = surroundings.map(labelOf);
    const objects = objectsOf(files).filter((object) => !lasting.includes(labelOf(object)));
    const codes = [];
    for (const object of objects.toReversed()) codes.unshift(await site.remove(object));
    for (const [index, object] of objects.entries()) if (codes[index] < 300) await site.untilGone(object);
    return Object.fromEntries(objects.map((object, index) => [labelOf(object), codes[index]]));
  }

  /** What a site was told and has stored after each step of each round. It is left as it was found. */
  async function play(site, door) {
    const [definitions] = rounds;
    const transcript = [];
    for (const files of door === 'helm install' ? [definitions] : rounds) {
      const round = {};
      transcript.push(round);
      for (const step of STEPS) {
        const told = await DOORS[door](site, files.map(versionAt(step)), step);
        round[step] = { told: scrubber()(told), stored: await storedOf(site, files) };
      }
      if (files !== definitions) {
        round.deleted = await removeAll(site, files);
        // A Namespace that others are in has stayed, with the marks of this door.
        for (const object of objectsOf(files).filter(({ kind }) => kind === 'Namespace'))
          await site.replace({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: object.metadata.name } });
        continue;
      }
      // Some are too large for kubectl's annotation, and their samples need them all the same.
      for (const object of objectsOf(files)) if (!(await site.read(object))) await site.create(object);
      await site.untilServed(objectsOf(files));
    }
    transcript[0].deleted = await removeAll(site, definitions);
    return transcript;
  }

  async function upstreamBy(door) {
    transcripts[door] ??= await play(upstream, door);
    return transcripts[door];
  }

  test.each(Object.keys(DOORS))('by %s', async (door) => {
    const [expected, actual] = await Promise.all([upstreamBy(door), play(coracle, door)]);
    for (const [index, round] of expected.entries())
      for (const step of Object.keys(round)) expectAlike(round[step], actual[index][step], `round ${index}: ${step}`);
    const taken = expected.flatMap(({ change }) => Object.values(change.stored).flat()).filter(Boolean);
    expect(taken.filter(isDefinition).length).toBeGreaterThan(door === 'kubectl apply' ? 40 : 52);
    if (door === 'helm install') expect(actual[0].apply.told['cert-manager'].code).toBe(0);
    else expect(taken.length).toBeGreaterThan(400);
  });

  const STARTS = {
    manifests: (manifests, dataDir) => startCluster({ ...OPTIONS, manifests, dataDir }),
    '-f': (manifests, dataDir) =>
      launchCoracle([
        ...['--api-only', '--disable-admission-plugins', WEBHOOKS.join(), '--data-dir', dataDir],
        ...manifests.flatMap((file) => ['-f', file]),
      ]),
  };

  /** The files of the namespaces and CRDs that these files need. */
  function groundFor(files) {
    const objects = objectsOf(files);
    const file = path.join(scratchFolder(), 'surroundings.json');
    fs.writeFileSync(file, JSON.stringify({ apiVersion: 'v1', kind: 'List', items: surroundingsOf([{}, ...objects]) }));
    const defines = ({ objects: [{ spec }] }) =>
      objects.some(({ apiVersion, kind }) => kind === spec.names.kind && apiVersion.startsWith(`${spec.group}/`));
    return [file, ...rounds[0].filter(defines).map(({ next }) => next.file)];
  }

  /** A start takes all of its files or none, so each that kubectl refused has a start of its own. */
  async function playStarts(start, files, expected, label) {
    const dataDir = scratchFolder();
    await (await start(groundFor(files), dataDir)).stop();
    let taken = files;
    for (const step of STEPS) {
      const { stored } = expected[step];
      const isApplied = (object) => object && (step !== 'change' || object.metadata.labels?.changed);
      const refused = taken.filter(({ name }) => !stored[name].length || !stored[name].every(isApplied));
      taken = taken.filter((file) => !refused.includes(file));
      for (const each of refused) {
        const { file } = versionAt(step)(each);
        const place = scratchFolder();
        const earlier = step === 'change' ? [each.file] : [];
        const outcome = await start([...groundFor([each]), ...earlier, file], place).then(
          async (cluster) => (await cluster.stop()) ?? 'taken',
          ({ message }) => message,
        );
        expect.soft(outcome, `${label}: ${step}: ${each.name}`).toContain(`${file}:`);
      }
      const site = siteOf(
        await start(
          taken.map(versionAt(step)).map(({ file }) => file),
          dataDir,
        ),
      );
      try {
        for (const [name, objects] of Object.entries(await storedOf(site, taken)))
          expectAlike(stored[name].map(withoutRecords), objects.map(withoutRecords), `${label}: ${step}: ${name}`);
        if (step !== 'change') continue;
        for (const [object, code] of Object.entries(await removeAll(site, taken)))
          expect.soft(code, `${label}: delete: ${object}`).toBe(expected.deleted[object]);
      } finally {
        site.close();
        await site.server.stop();
      }
    }
  }

  test('by -f and by manifests, as by kubectl apply', async () => {
    const [, ...others] = await upstreamBy('kubectl apply');
    // For kubectl the largest CRDs need --server-side.
    const [definitions] = await upstreamBy('kubectl apply --server-side');
    const playAll = async ([door, start]) => {
      for (const [index, expected] of [definitions, ...others].entries())
        await playStarts(start, rounds[index], expected, `${door}: round ${index}`);
    };
    await Promise.all(Object.entries(STARTS).map(playAll));
  });
});
