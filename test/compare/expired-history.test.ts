import { HISTORY } from '../../src/storage/history.ts';
import { comparisons } from '../harness/compare.ts';

const compare = comparisons(import.meta.filename, {
  apiserverFlags: ['--watch-cache=false', '--etcd-compaction-interval=1s'],
});

compare('a page or a watch whose history has gone gets 410', async (api, { client }) => {
  const path = api.path('v1', 'configmaps');
  for (const name of ['a', 'b', 'c']) await api.quiet.post(path, { metadata: { name } });
  const { metadata } = (await api.quiet.get(`${path}?limit=1`)).body;

  // Upstream forgets as time passes, and Coracle as writes come.
  await api.quiet.delete(`${path}/b`);
  // A watch begins one revision on, so that one has to go too.
  const later = (await api.quiet.get(`${path}?limit=1`)).body.metadata;
  const churn = client?.resource('v1', 'ConfigMap');
  for (let round = 0; churn && round <= HISTORY.most; round++)
    await churn.apply({ metadata: { name: 'churn' }, data: { round: `${round}` } });
  await api.until(`${path}?continue=${later.continue}`, (_, status) => status === 410);

  const { body } = await api.get(`${path}?continue=${metadata.continue}`);
  await api.get(`${path}?continue=${body.metadata.continue}`);
  await api.get(`${path}?resourceVersion=${metadata.resourceVersion}&resourceVersionMatch=Exact`);
  const events = await (await api.watch(`${path}?watch=1&resourceVersion=${metadata.resourceVersion}`)).quiet.next(2);
  api.note(
    'watch',
    events.map(({ type, object }) => [type, object.code, object.reason]),
  );
});
