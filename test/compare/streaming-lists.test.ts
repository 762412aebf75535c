import { comparisons } from '../harness/compare.ts';

// With the available etcd, upstream can only stream a list without its watch cache.
const compare = comparisons(import.meta.filename, { apiserverFlags: ['--watch-cache=false'] });
const STREAM = 'watch=1&resourceVersionMatch=NotOlderThan&allowWatchBookmarks=true';

compare('a streaming list ends its initial events with a bookmark', async (api) => {
  const path = api.path('v1', 'configmaps');
  await (await api.watch(`${path}?${STREAM}&sendInitialEvents=true`)).next(1);
  await (await api.watch(`${api.path('v1', 'pods')}?${STREAM}&sendInitialEvents=true`)).next(1);
  await api.quiet.post(path, { metadata: { name: 'a' } });
  const listed = await api.watch(`${path}?${STREAM}&sendInitialEvents=true`);
  await listed.next(2);
  const changesOnly = await api.watch(`${path}?${STREAM}&sendInitialEvents=false`);
  await api.quiet.post(path, { metadata: { name: 'b' } });
  await listed.next(1);
  await changesOnly.next(1);
});
