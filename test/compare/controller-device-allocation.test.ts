import { comparisons } from '../harness/compare.ts';
import { claimant, DRIVER, exactly, firstAvailable, selectors, withDevices } from '../harness/devices.ts';

const compare = comparisons(import.meta.filename, { controllers: true, nodes: 2 });

const on = (node) => ({ nodeSelector: { 'kubernetes.io/hostname': node } });
const isBound = ({ spec }) => spec.nodeName;
const where = (...expressions) => ({ selectors: selectors(...expressions) });
const OWN = `device.attributes['${DRIVER}']`;
const ALL = { allocationMode: 'All' };
const gpu = (name, numa, memory, more) => ({
  name,
  attributes: { numa: { int: numa }, ...more },
  capacity: { memory: { value: memory } },
});
const GPUS = [
  gpu('a', 0, '16Gi', { driver: { version: '1.2.3' }, model: { string: 'small' } }),
  gpu('b', 1, '40Gi', { driver: { version: '1.10.0' }, 'example.org/fast': { bool: true } }),
  gpu('c', 1, '80Gi', { driver: { version: '2.0.0-rc.1' }, model: { string: 'large' } }),
  gpu('d', 2, '80Gi', { driver: { version: '1.2.3' } }),
];

compare(
  'selectors see attributes, capacities and versions',
  withDevices(async (_, { slice, attempt, deviceClass }) => {
    await slice('one', GPUS);
    const cases = {
      quantity: `device.capacity['${DRIVER}'].memory.compareTo(quantity('40Gi')) > 0`,
      'equal-quantity': `device.capacity['${DRIVER}'].memory == quantity('40960Mi')`,
      version: `${OWN}.driver.isGreaterThan(semver('1.9.0'))`,
      major: `${OWN}.driver.major() == 2`,
      domain: `has(device.attributes['example.org'].fast) && device.attributes['example.org'].fast`,
      'has-domain': `'example.org' in device.attributes`,
      'empty-domain': `device.attributes['none.example'].size() == 0 && device.attributes.size() == 2`,
      optional: `${OWN}.?model.orValue('') == 'large'`,
      bind: `cel.bind(own, ${OWN}, own.numa == 2)`,
      none: `${OWN}.numa > 5`,
      'fault-not-reached': `${OWN}.model == 'small'`,
      'fault-reached': `${OWN}.model == 'large'`,
      'no-bool': `${OWN}.numa`,
      'no-bool-text': `${OWN}.model`,
      'no-bool-version': `${OWN}.driver`,
      'wrong-type': `${OWN}.numa > 'a'`,
    };
    for (const [name, expression] of Object.entries(cases))
      await attempt(name, [exactly('r', where('true', expression))]);
    await deviceClass('faulty', where('true', `${OWN}.absent`));
    await attempt('of-class', [exactly('r', { deviceClassName: 'faulty' })]);
  }),
);

compare(
  'counts, all devices, alternatives and constraints',
  withDevices(async (_, { slice, attempt }) => {
    await slice('one', GPUS);
    const sameNuma = (...requests) => ({ constraints: [{ requests, matchAttribute: `${DRIVER}/numa` }] });
    await attempt('nothing', [], { spec: on('node-2') });
    await attempt('three', [exactly('r', { count: 3 })]);
    await attempt('five', [exactly('r', { count: 5 })]);
    await attempt('too-many', [exactly('r', { count: 20 }), exactly('s', { count: 13 })]);
    await attempt('all', [exactly('r', { ...ALL, ...where(`${OWN}.numa == 1`) })]);
    await attempt('all-of-none', [exactly('r', { ...ALL, ...where('false') })]);
    await attempt('backtracks', [exactly('any'), exactly('first', where(`${OWN}.numa == 0`))]);
    await attempt('pair', [exactly('r', { count: 2 })], sameNuma());
    await attempt('triple', [exactly('r', { count: 3 })], sameNuma());
    await attempt('some', [exactly('r'), exactly('s'), exactly('t')], sameNuma('r', 't'));
    await attempt('all-unlike', [exactly('r', ALL)], sameNuma());
    await attempt('versions', [exactly('r', { count: 2 })], { constraints: [{ matchAttribute: `${DRIVER}/driver` }] });
    await attempt('lacking', [exactly('r')], { constraints: [{ matchAttribute: 'example.org/fast' }] });
    await attempt('second', [firstAvailable('r', { many: { count: 5 }, two: { count: 2 }, one: {} })]);
    await attempt('gives-way', [firstAvailable('r', { all: ALL, one: {} }), exactly('s')]);
    await attempt('over-limit', [firstAvailable('r', { huge: { count: 40 }, one: {} })]);
    await attempt('of-one', [firstAvailable('r', { three: { count: 3 }, two: { count: 2 } })], sameNuma('r/three'));
    await attempt('of-both', [firstAvailable('r', { three: { count: 3 }, two: { count: 2 } })], sameNuma('r'));
    await attempt('no-class', [firstAvailable('r', { one: {}, other: { deviceClassName: 'absent' } })]);
    await attempt('holder', [exactly('r')], { keep: true });
    await attempt('all-but-one', [exactly('r', ALL)]);
    await attempt('next', [exactly('r', { tolerations: [{ operator: 'Exists' }] })]);
  }),
);

compare(
  'the result carries the configuration of class and claim',
  withDevices(async (_, { slice, attempt, deviceClass }) => {
    const config = (from, requests) => ({ requests, opaque: { driver: DRIVER, parameters: { from } } });
    await slice('one', GPUS);
    await deviceClass('tuned', { config: [config('class'), config('class again')] });
    const tuned = { deviceClassName: 'tuned' };
    const requests = [exactly('r', { ...tuned, count: 2 }), firstAvailable('s', { no: { count: 9 }, yes: tuned })];
    const own = [
      config('all'),
      ...[['r'], ['s'], ['s/no'], ['s/yes'], ['s/no', 'r']].map((each) => config(`${each}`, each)),
    ];
    await attempt('configured', requests, { config: own });
    await attempt('single', [exactly('r', tuned)], { config: [config('r', ['r'])] });
    await attempt('mixed', [exactly('r'), exactly('s', tuned)]);
    await attempt('only-config', [], { config: [config('all')], spec: on('node-1') });
  }),
);

compare(
  'admin access takes a device from no one',
  withDevices(async (api, { slice, attempt, claim, create, pods, verdict, noteClaim, remove }) => {
    const labels = { 'resource.kubernetes.io/admin-access': 'true' };
    await api.quiet.patch(`/api/v1/namespaces/${api.ns}`, 'merge', { metadata: { labels } });
    await slice('one', ['a', 'b']);
    const admin = { adminAccess: true };
    await attempt('in-one-claim', [exactly('r', admin), exactly('s', { adminAccess: false })]);
    await attempt('twice', [exactly('r', admin), exactly('s', admin)]);
    await attempt('thrice', [exactly('r', { ...admin, count: 3 })]);
    await claim('watching', [exactly('r', admin)]);
    await claim('using', [exactly('r')]);
    for (const order of [
      ['watching', 'using'],
      ['using', 'watching'],
    ]) {
      await create(pods(), claimant(order[0], order));
      await verdict(order[0]);
      for (const name of order) await noteClaim(name);
      await api.quiet.delete(pods(order[0]), { gracePeriodSeconds: 0 });
      for (const name of order) await noteClaim(name, ({ metadata }) => !metadata.finalizers);
    }
    await attempt('before', [exactly('r')], { keep: true });
    await attempt('monitor', [exactly('r', { ...admin, ...ALL })], { keep: true });
    await attempt('after', [exactly('r')]);
    await remove('monitor');
  }),
);

compare(
  'pools have generations, and can be incomplete or invalid',
  withDevices(async (api, { slice, slices, attempt }) => {
    const part = (generation, resourceSliceCount) => ({
      nodeName: 'node-1',
      pool: { name: 'p', generation, resourceSliceCount },
    });
    await slice('old', ['old-a', 'old-b'], part(1, 1));
    await slice('new', ['a'], part(2, 2));
    await attempt('incomplete', [exactly('r')]);
    await attempt('outdated', [exactly('r', { count: 2 })]);
    await attempt('all-incomplete', [exactly('r', ALL)]);
    await slice('rest', [], part(2, 2));
    await attempt('all-complete', [exactly('r', ALL)]);
    await api.quiet.delete(`${slices}/rest`);
    await slice('twin', ['a'], part(2, 2));
    await attempt('invalid', [exactly('r')]);
    await attempt('invalid-unselected', [exactly('r', where('false'))]);
    await attempt('all-invalid', [exactly('r', ALL)]);
  }),
);

compare(
  "an allocation names the nodes that reach the claim's devices",
  withDevices(async (_, { slice, attempt }) => {
    const linux = { key: 'kubernetes.io/os', operator: 'In', values: ['linux'] };
    const second = { key: 'kubernetes.io/hostname', operator: 'NotIn', values: ['node-1'] };
    const among = (...matchExpressions) => ({ nodeSelector: { nodeSelectorTerms: [{ matchExpressions }] } });
    const places = {
      local: { nodeName: 'node-2' },
      all: { allNodes: true },
      wide: among(linux),
      narrow: among(linux, second),
    };
    for (const [name, place] of Object.entries(places))
      await slice(name, [{ name, attributes: { place: { string: name } } }], place);
    const from = (...names) => names.map((name) => exactly(name, where(`${OWN}.place == '${name}'`)));
    await attempt('everywhere', from('all'), { spec: on('node-1') });
    await attempt('merged', from('all', 'wide', 'narrow'));
    await attempt('local', from('wide', 'local'));
    await attempt('out-of-reach', from('narrow'), { spec: on('node-1') });
  }),
);

compare(
  'a waiting pod is placed when its claim, class or device comes',
  withDevices(async (api, { slice, claim, deviceClass, create, pods, verdict, story, attempt, remove, noteClaim }) => {
    await create(pods(), claimant('early', ['early']));
    api.note('without a claim', [await story('early'), (await api.quiet.get(pods('early'))).body.status]);
    await claim('early', [exactly('r', { deviceClassName: 'late' })]);
    await verdict('early');
    await deviceClass('late', {});
    await verdict('early', ({ status }) => status.conditions[0].message.includes('cannot allocate'));
    await slice('one', ['a']);
    await verdict('early', ({ status }) => status.phase === 'Running');
    api.note(
      'events',
      (await story('early')).filter((line) => line.includes('scheduler')),
    );
    await attempt('next', [exactly('r')], { keep: true });
    await remove('early');
    await verdict('next', isBound);
    await noteClaim('next');
  }),
);

compare(
  'pods that share a claim follow it, up to its limit',
  withDevices(async (api, { slice, attempt, create, pods, claims, verdict, noteClaim }) => {
    await slice('one', ['a'], { nodeName: 'node-2' });
    await attempt('shared', [exactly('r')], { keep: true });
    await create(pods(), claimant('second', ['shared']));
    await verdict('second');
    await create(pods(), claimant('elsewhere', ['shared'], on('node-1')));
    await verdict('elsewhere');
    await noteClaim('shared');
    const { reservedFor } = (await api.quiet.get(claims('shared'))).body.status;
    const others = Array.from({ length: 254 }, (_, index) => ({
      apiGroup: 'a.example',
      resource: 'users',
      name: 'u',
      uid: `${index}`,
    }));
    const reserve = (consumers) =>
      api.quiet.patch(claims('shared', 'status'), 'merge', { status: { reservedFor: consumers } });
    await reserve([...reservedFor, ...others]);
    await create(pods(), claimant('over', ['shared']));
    await verdict('over');
    await reserve(reservedFor);
    await verdict('over', isBound);
  }),
);

compare(
  'an unused allocation that keeps a pod from every node is undone',
  withDevices(async (api, { slice, claim, create, pods, claims, verdict, noteClaim, story }) => {
    await slice('one', ['a']);
    await slice('two', ['b'], { nodeName: 'node-2' });
    await claim('stale', [exactly('r')]);
    const allocation = {
      devices: { results: [{ request: 'r', driver: DRIVER, pool: 'one', device: 'a' }] },
      nodeSelector: {
        nodeSelectorTerms: [{ matchFields: [{ key: 'metadata.name', operator: 'In', values: ['node-1'] }] }],
      },
    };
    await api.quiet.patch(claims('stale', 'status'), 'merge', { status: { allocation } });
    await story('stale');
    await create(pods(), claimant('mover', ['stale'], on('node-2')));
    await verdict('mover', isBound);
    await noteClaim('stale');
    api.note(
      'events',
      (await story('mover')).filter((line) => line.includes('scheduler')),
    );
  }),
);
