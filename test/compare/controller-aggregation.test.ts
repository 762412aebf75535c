import { comparisons } from '../harness/compare.ts';
import { API_SERVICES, extensionServer } from '../harness/extension-server.ts';
import { frontProxy } from '../harness/front-proxy.ts';
import { storingBackend } from '../harness/storing-backend.ts';

const compare = comparisons(import.meta.filename, { controllers: true, apiserverFlags: frontProxy().apiserverFlags });
const serveThings = await storingBackend(await extensionServer());
const SERVICES = '/api/v1/namespaces/default/services';

const gone = (_, code) => code === 404;
const ownedBy = ({ apiVersion, kind, metadata: { name, uid } }) => ({
  ownerReferences: [{ apiVersion, kind, name, uid, blockOwnerDeletion: true }],
});

async function aggregated(api) {
  const group = `${api.ns}.example.com`;
  const { apiService, things } = await serveThings(group, api.ns);
  const path = api.path(`${group}/v1`, 'things');
  const service = { metadata: { name: 'backend' }, spec: { type: 'ExternalName', externalName: 'localhost' } };
  const connect = async () => {
    await api.quiet.post(SERVICES, service);
    await api.until(path, (_, code) => code === 200);
  };
  const disconnect = async () => {
    await api.quiet.delete(`${SERVICES}/backend`);
    await api.until(path, (_, code) => code === 503);
  };
  await api.quiet.post(API_SERVICES, apiService);
  await connect();
  const make = async (collection, type, name, metadata) =>
    (await api.quiet.post(collection, { ...type, metadata: { name, ...metadata } })).body;
  return {
    group,
    path,
    things,
    connect,
    disconnect,
    thing: (...rest) => make(path, { apiVersion: `${group}/v1`, kind: 'Thing' }, ...rest),
    configMap: (...rest) => make(api.path('v1', 'configmaps'), {}, ...rest),
    unregister: () => api.quiet.delete(`${API_SERVICES}/v1.${group}`),
  };
}

compare('owners, dependents and quota', async (api) => {
  const { group, path, thing, configMap, unregister } = await aggregated(api);
  const maps = api.path('v1', 'configmaps');
  const quotas = api.path('v1', 'resourcequotas');
  const counted = `count/things.${group}`;
  const used = async (count) =>
    (await api.until(`${quotas}/q`, ({ status }) => status.used?.[counted] === count, 90)).status;
  for (const name of ['background', 'foreground', 'orphan'])
    await thing(name, { ...ownedBy(await configMap(name)), finalizers: name === 'foreground' ? ['a.b/c'] : [] });
  await configMap('child', ownedBy(await thing('parent')));
  await configMap('kept', ownedBy(await thing('keeper')));
  // Upstream looks for new kinds twice a minute, and does not then count again.
  await api.elapse(45_000);
  await api.quiet.post(quotas, { metadata: { name: 'q' }, spec: { hard: { [counted]: '9' } } });
  api.note('counted', await used('5'));

  await api.quiet.delete(`${maps}/background`);
  api.note('a dependent goes', (await api.until(`${path}/background`, gone, 90)).reason);
  await api.quiet.delete(`${path}/parent`);
  api.note("an owner's dependent goes", (await api.until(`${maps}/child`, gone)).reason);
  await api.quiet.delete(`${maps}/orphan`, { propagationPolicy: 'Orphan' });
  await api.until(`${maps}/orphan`, gone);
  api.note('orphaned', (await api.quiet.get(`${path}/orphan`)).body.metadata.ownerReferences);
  await api.quiet.delete(`${maps}/foreground`, { propagationPolicy: 'Foreground' });
  await api.until(`${path}/foreground`, ({ metadata }) => metadata.deletionTimestamp);
  api.note('waiting', (await api.quiet.get(`${maps}/foreground`)).body.metadata.finalizers);
  await api.quiet.patch(`${path}/foreground`, 'merge', { metadata: { finalizers: null } });
  await api.until(`${maps}/foreground`, gone);
  api.note('freed', await used('2'));

  await unregister();
  await api.until(path, gone);
  await api.elapse(32_000);
  api.note('an owner whose API has gone', (await api.quiet.get(`${maps}/kept`)).status);
  api.note('the last count', (await api.quiet.get(`${quotas}/q`)).body.status);
});

compare('a namespace waits for an API that is unavailable', async (api) => {
  const { path, things, thing, configMap, connect, disconnect, unregister } = await aggregated(api);
  const namespace = `/api/v1/namespaces/${api.ns}`;
  const reaches = async (reason) => {
    const has = ({ status }) => status.conditions?.some((each) => each.reason === reason);
    api.note(reason, (await api.until(namespace, has, 90)).status);
  };
  await thing('plain');
  await thing('held', { finalizers: ['a.b/c'] });
  await configMap('local');
  await disconnect();
  await api.quiet.delete(namespace);
  await reaches('DiscoveryFailed');
  api.note('the rest goes', (await api.quiet.get(api.path('v1', 'configmaps', 'local'))).status);
  await connect();
  await reaches('SomeFinalizersRemain');
  await api.quiet.patch(`${path}/held`, 'merge', { metadata: { finalizers: null } });
  await api.until(namespace, gone, 90);
  api.note('left', (await things.list({ namespace: api.ns })).items);
  await unregister();
});
