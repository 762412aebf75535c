import { TABLE } from '../harness/session.ts';
import { AUTHORITIES, LEAF } from './trust-anchors.ts';

const gist = ({ status, warnings, body: { message, details } }) => ({
  status,
  warnings,
  said: details?.causes?.map((cause) => `${cause.field}: ${cause.message}`) ?? message,
});
const table = ({ body }) => [
  body.columnDefinitions.map(({ description, ...column }) => column),
  body.rows.map(({ cells }) => cells.slice(0, -1)),
];

export function compareBetaKinds(compare) {
  compare('lease candidates', async (api) => {
    const path = api.path('coordination.k8s.io/v1beta1', 'leasecandidates');
    const valid = {
      leaseName: 'l',
      binaryVersion: '1.2.0',
      emulationVersion: '1.1.0',
      strategy: 'OldestEmulationVersion',
    };
    await api.put(`${path}/A_b`, { metadata: { name: 'A_b' }, spec: valid });
    await api.post(path, { metadata: { name: 'a' }, spec: valid });
    await api.put(`${path}/a`, { metadata: { name: 'a' }, spec: valid });
    await api.patch(`${path}/a`, 'merge', { spec: { leaseName: 'm' } });
    api.note('table', table(await api.quiet.get(path, TABLE)));
    for (const change of [
      { leaseName: '', binaryVersion: '', strategy: '' },
      { binaryVersion: 'v1', emulationVersion: '1.0' },
      { binaryVersion: '1.1.0-a' },
      { binaryVersion: 'x' },
      { emulationVersion: '' },
      { emulationVersion: '0.0.0+a' },
      { strategy: 'x' },
      { strategy: 'a.io/b c' },
      { strategy: 'a.io/b', emulationVersion: '' },
    ])
      api.note(
        JSON.stringify(change),
        gist(await api.quiet.post(path, { metadata: { name: 'b c' }, spec: { ...valid, ...change } })),
      );
    await api.delete(`${path}/a`);
  });

  compare('trust bundles', async (api) => {
    const path = '/apis/certificates.k8s.io/v1beta1/clustertrustbundles';
    const [one, two] = AUTHORITIES;
    const create = (name, spec, headers) =>
      api.quiet.post(`${path}?dryRun=All`, { metadata: { name }, spec: { trustBundle: one, ...spec } }, headers);
    const bundles = {
      empty: '',
      text: 'a',
      two: `# a\n${one}\n${two}`,
      repeated: one + two + one + one,
      leaf: one + LEAF,
      key: one.replaceAll('CERTIFICATE', 'KEY'),
      headers: one.replace('\n', '\nA: b\n\n'),
      garbled: '-----BEGIN CERTIFICATE-----\nYWJj\n-----END CERTIFICATE-----\n',
      large: one + ' '.repeat(2 ** 20),
    };
    for (const [label, trustBundle] of Object.entries(bundles))
      api.note(label, gist(await create('a', { trustBundle })));
    for (const [name, signerName] of [
      ['A', ''],
      ['a:b', ''],
      ['a', 'a.io/b'],
      ['a.io:b:', 'a.io/b'],
      ['a.io:b:C:d', 'a.io/b'],
      ['a:b', 'a'],
    ])
      api.note(`${name} ${signerName}`, gist(await create(name, { signerName })));

    const signerName = `${api.ns}.io/b`;
    const name = `${api.ns}.io:b:c`;
    const user = { 'impersonate-user': api.ns };
    const allow = async (role, rule) => {
      const rbac = '/apis/rbac.authorization.k8s.io/v1';
      const metadata = { name: `${api.ns}-${role}` };
      await api.quiet.post(`${rbac}/clusterroles`, {
        metadata,
        rules: [{ apiGroups: ['certificates.k8s.io'], ...rule }],
      });
      await api.quiet.post(`${rbac}/clusterrolebindings`, {
        metadata,
        roleRef: { kind: 'ClusterRole', ...metadata },
        subjects: [{ kind: 'User', name: api.ns }],
      });
    };
    const untilAllowed = async (...request) => {
      while ((await create(...request, user)).status === 403) await api.elapse(50);
    };
    await allow('write', { resources: ['clustertrustbundles'], verbs: ['*'] });
    await untilAllowed('a', {});
    api.note('attesting', gist(await create(name, { signerName }, user)));
    await api.post(path, { metadata: { name, finalizers: ['a.io/b'] }, spec: { signerName, trustBundle: one } });
    for (const change of [
      { metadata: { labels: { a: 'b' } } },
      { metadata: { finalizers: null } },
      { spec: { trustBundle: two } },
    ])
      api.note(
        JSON.stringify(change).slice(0, 30),
        gist(await api.quiet.patch(`${path}/${name}`, 'merge', change, user)),
      );
    await allow('attest', { resources: ['signers'], verbs: ['attest'], resourceNames: [`${api.ns}.io/*`] });
    await untilAllowed(`${name}2`, { signerName });
    api.note('another signer', gist(await api.quiet.patch(`${path}/${name}`, 'merge', { spec: { signerName: '' } })));
    const { body } = await api.quiet.get(`${path}?fieldSelector=spec.signerName=${signerName}`, TABLE);
    api.note('table', [table({ body })[0], body.rows.map(({ cells }) => cells)]);
    await api.get(`${path}?fieldSelector=spec.other=a`);
    await api.get(`${path}?fieldSelector=metadata.namespace=a`);
    await api.delete(`${path}/${name}`);
  });
}
