import { connect } from '../../tools/upstream/connection.ts';
import { comparisons } from '../harness/compare.ts';
import { openSession } from '../harness/session.ts';

const compare = comparisons(import.meta.filename);

compare('without credentials only health and version answer', async (api, server) => {
  // Upstream hangs up on a stranger after each answer.
  const send = (...request) => {
    const connection = connect(server.kubeconfig, { anonymous: true });
    return connection.send(...request).finally(connection.close);
  };
  const { api: stranger, transcript } = openSession({ send }, api.ns);
  const closed = [
    '/',
    '/api',
    '/apis/apps/v1',
    '/openapi/v3',
    '/x<y>',
    '/livez/ping',
    '/api/v1/nodes',
    '/api/v1/namespaces/a',
    '/api/v1/pods?watch=1',
  ];
  for (const path of [
    '/healthz',
    '/livez',
    '/readyz',
    ...closed,
    api.path('v1', 'pods', 'a', 'log'),
    `${api.path('v1', 'pods')}?fieldSelector=metadata.name=a`,
  ]) {
    await stranger.get(path);
  }
  await stranger.post(api.path('apps/v1', 'deployments'), {});
  await stranger.delete(api.path('v1', 'secrets'));
  await stranger.get('/version', { authorization: 'Bearer wrong' });
  const { major, minor, gitVersion } = (await stranger.quiet.get('/version')).body;
  for (const { step, answer } of transcript) api.note(step, answer);
  api.note('version', { major, minor, gitVersion });
});
