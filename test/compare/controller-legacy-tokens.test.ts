import { spawn } from 'node:child_process';
import { onTestFinished } from 'vitest';
import { upstreamBinary } from '../../tools/upstream/binaries.ts';
import { comparisons } from '../harness/compare.ts';
import { pod } from '../harness/workloads.ts';

const compare = comparisons(import.meta.filename, { controllers: true });
const TRACKING = '/api/v1/namespaces/kube-system/configmaps/kube-apiserver-legacy-service-account-token-tracking';
const LAST_USED = 'kubernetes.io/legacy-token-last-used';
const INVALID_SINCE = 'kubernetes.io/legacy-token-invalid-since';
const PAST = '2020-01-01';
const FUTURE = '2999-01-01';

const undated = (value) => JSON.parse(JSON.stringify(value).replace(/"(?!2020|2999)\d{4}-\d\d-\d\d"/g, '"<date>"'));

async function tokenSecrets(api, labelsByName) {
  const path = api.path('v1', 'secrets');
  const secrets = Object.keys(labelsByName).flatMap((name) => (name === 'manual' ? [] : { name }));
  await api.quiet.post(api.path('v1', 'serviceaccounts'), { metadata: { name: 'robot' }, secrets });
  const tokens = {};
  for (const [name, labels] of Object.entries(labelsByName)) {
    const metadata = { name, labels, annotations: { 'kubernetes.io/service-account.name': 'robot' } };
    await api.quiet.post(path, { metadata, type: 'kubernetes.io/service-account-token' });
    tokens[name] = atob((await api.until(`${path}/${name}`, ({ data }) => data?.token)).data.token);
  }
  return tokens;
}

compare('the date on which tracking began', async (api) => {
  api.note('at first', undated(await api.until(TRACKING, (_, code) => code === 200)));
  await api.quiet.patch(TRACKING, 'merge', { data: { since: 'never', other: 'kept' } });
  api.note('repaired', undated((await api.until(TRACKING, ({ data }) => data.since !== 'never')).data));
});

compare('a use is noted, even if it is refused', async (api) => {
  const tokens = await tokenSecrets(api, {
    manual: {},
    listed: { [LAST_USED]: PAST },
    ahead: { [LAST_USED]: FUTURE },
    invalid: { [INVALID_SINCE]: FUTURE },
  });
  await api.elapse(1000);
  for (const [name, token] of Object.entries(tokens)) {
    const review = await api.quiet.post('/apis/authentication.k8s.io/v1/tokenreviews', { spec: { token } });
    const { metadata } = (await api.quiet.get(api.path('v1', 'secrets', name))).body;
    const managed = metadata.managedFields.filter(({ manager }) => manager === 'kube-apiserver');
    api.note(name, [review.body.status.error, review.warnings, undated(metadata.labels), managed]);
  }
});

/** Upstream's cleaner runs as it starts and then once a day, so it gets a manager of its own, whose year is a second. */
async function aYearLater(api, server) {
  if (server.clock) return api.elapse(367 * 86_400_000);
  await api.elapse(2500);
  const flags = [
    `--kubeconfig=${server.kubeconfigPath}`,
    '--controllers=legacy-serviceaccount-token-cleaner-controller',
    '--legacy-service-account-token-clean-up-period=1s',
    '--leader-elect=false',
    '--secure-port=0',
  ];
  const manager = spawn(upstreamBinary('kube-controller-manager'), flags, { stdio: 'ignore' });
  onTestFinished(() => void manager.kill('SIGKILL'));
  await api.until(api.path('v1', 'secrets', 'expired'), (_, code) => code === 404, 60);
  await api.elapse(2000);
}

compare('unused tokens are invalidated, and later deleted', async (api, server) => {
  await api.quiet.patch(TRACKING, 'merge', { data: { since: PAST } });
  await tokenSecrets(api, {
    manual: { [INVALID_SINCE]: PAST },
    never: {},
    used: { [LAST_USED]: FUTURE },
    once: { [LAST_USED]: PAST },
    unreadable: { [LAST_USED]: '2020-02-30' },
    mounted: {},
    invalid: { [INVALID_SINCE]: FUTURE },
    garbled: { [INVALID_SINCE]: 'soon' },
    expired: { [INVALID_SINCE]: PAST },
  });
  const volumes = [{ name: 'token', secret: { secretName: 'mounted' } }];
  await api.quiet.post(api.path('v1', 'pods'), pod('user', { volumes, schedulerName: 'none' }));
  await aYearLater(api, server);
  const { items } = (await api.quiet.get(api.path('v1', 'secrets'))).body;
  api.note('left', undated(items.map(({ metadata }) => [metadata.name, metadata.labels])));
});
