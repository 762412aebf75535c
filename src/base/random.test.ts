import fs from 'node:fs';
import { expect, test } from 'vitest';
import { MAX_KEYS, Random } from './random.ts';

test('a stream is not shifted by other keys or scopes, and a seed keeps its values', () => {
  const busy = new Random(1);
  busy.stream('pods', 'other').uuid();
  busy.stream('events', 'a').uuid();
  const uid = busy.stream('pods', 'a').uuid();
  expect(uid).toBe(new Random(1).stream('pods', 'a').uuid());
  expect(uid).toMatch(/^[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}$/);
  expect(uid).toMatchInlineSnapshot(`"63d654e5-3dca-4a48-8e42-a2ca632937da"`);
});

test('no uuid repeats, even after a scope has forgotten its counts', () => {
  const random = new Random(1);
  const keys = Array.from({ length: MAX_KEYS + 1000 }, (_, index) => `default/pod-${index}`);
  const again = keys.slice(0, 1000);
  const uids = [...again, ...keys, ...again].map((key) => random.stream('pods', key).uuid());
  expect(new Set(uids).size).toBe(uids.length);
});

test('the values for similar keys are spread evenly', () => {
  const random = new Random(1);
  const counts = new Array(27).fill(0);
  for (let index = 0; index < 5400; index++) {
    const stream = random.stream('names', `web-${index}`);
    for (let letter = 0; letter < 5; letter++) counts[stream.below(27)]++;
  }
  expect(counts.filter((count) => count < 880 || count > 1120)).toEqual([]);
});

const MAY_USE_GLOBAL_RANDOMNESS = {
  'the source itself': /^base\/random\.ts/,
  'keys, tokens and certificates': /^(pki\/|auth\/tokens\/|cluster\/join-token|cli\/envtest\/etcd)/,
  'what must differ between processes with one seed':
    /^(base\/atomic-file|storage\/disk\/lock|cli\/control-socket|client\/(leader|event-ledger)|runtime\/process\/)/,
  'audit IDs, traces, the lifetimes of watches, and the uids of reviews':
    /^(apiserver\/(pipeline\/|observe\/|aggregation\/client|local-call|reply|watch)|admission\/webhooks\/call|resources\/custom\/conversion)/,
  'the backend that a connection goes to': /^(apiserver\/outbound\/|node\/network\/)/,
};

test("everything else draws from its cluster's Random", () => {
  const root = new URL('../', import.meta.url);
  const offenders = fs
    .readdirSync(root, { recursive: true, encoding: 'utf8' })
    .map((file) => file.replaceAll('\\', '/'))
    .filter((file) => file.endsWith('.ts') && !file.endsWith('.test.ts'))
    .filter((file) => !Object.values(MAY_USE_GLOBAL_RANDOMNESS).some((allowed) => allowed.test(file)))
    .filter((file) =>
      /\b(Math\.random|getRandomValues|random(UUID|Int|Bytes|Fill))/.test(fs.readFileSync(new URL(file, root), 'utf8')),
    );
  expect(offenders).toEqual([]);
});
