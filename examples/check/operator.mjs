// An operator for `coracle check` to find bugs in. It is correct, unless its argument names one of the bugs below.
//   coracle check -f crd.yaml --step small.yaml --step larger.yaml -- node operator.mjs half-done
import { randomBytes } from 'node:crypto';
import { inform, send } from './kube.mjs';

const BUGS = {
  'half-done': 'It makes the account only together with the Secret, so a crash between the two loses it for good.',
  'ignores-error': 'It does not try again if the Service cannot be made.',
  'makes-twice':
    'It trusts its status to say whether there is a licence, and so makes another if it has not got as far as that.',
  'trusts-cache': 'It looks for the licence in its cache, which may not have the one that it has just made.',
  'no-finalizer': 'It cleans up when it sees the deletion, which it does not if it is down.',
  'stale-delete':
    'It acts on a cached Database that has since been made again, and deletes what belongs to the new one.',
  'new-password': 'It makes a new password whenever it starts.',
  'keeps-settings': 'It merges the settings, so one that is removed stays.',
  'hot-loop': 'It writes the time into the status, which wakes it again.',
  crashes: 'It takes for granted that there are settings.',
};
const [, , bug] = process.argv;
if (bug && !BUGS[bug]) throw new Error(`the bugs are ${Object.keys(BUGS).join(', ')}`);

const FINALIZER = 'example.com/deregister';
const DATABASES = '/apis/example.com/v1';
const core = (namespace, plural, name = '') => `/api/v1/namespaces/${namespace}/${plural}/${name}`;
/** In another namespace, so it can have no owner. */
const registration = ({ namespace, name }) => core('kube-public', 'configmaps', `${namespace}.${name}`);
const apply = (path, body) =>
  send('PATCH', `${path}?fieldManager=database-operator&force=true`, body, 'application/apply-patch+yaml');
const hasStarted = new Set();

function ownedBy({ apiVersion, kind, metadata: { name, uid } }) {
  return { labels: { database: name }, ownerReferences: [{ apiVersion, kind, name, uid, controller: true }] };
}

async function ensureCredentials(database) {
  const { namespace, name, uid } = database.metadata;
  const metadata = { name, ...ownedBy(database) };
  const isNew = !(await send('GET', core(namespace, 'secrets', name)));
  if (isNew || (bug === 'new-password' && !hasStarted.has(uid))) {
    const data = { password: btoa(randomBytes(12).toString('hex')) };
    await apply(core(namespace, 'secrets', name), { apiVersion: 'v1', kind: 'Secret', metadata, data });
  }
  hasStarted.add(uid);
  if (isNew || bug !== 'half-done')
    await apply(core(namespace, 'serviceaccounts', name), { apiVersion: 'v1', kind: 'ServiceAccount', metadata });
}

/** Resolves to its generated name. */
async function ensureLicence(database) {
  const { namespace, name, uid } = database.metadata;
  const path = core(namespace, 'configmaps');
  if (bug === 'makes-twice' && database.status?.licence) return database.status.licence;
  const known =
    bug === 'makes-twice' ? [] : bug === 'trusts-cache' ? [...configMaps.values()] : (await send('GET', path)).items;
  const licence = known.find(({ metadata }) => metadata.generateName && metadata.ownerReferences?.[0].uid === uid);
  return (
    licence ?? (await send('POST', path, { metadata: { generateName: `${name}-licence-`, ...ownedBy(database) } }))
  ).metadata.name;
}

async function ensureWorkload(database) {
  const { namespace, name } = database.metadata;
  const { image, replicas, exposed, settings } = database.spec;
  const metadata = { name, ...ownedBy(database) };
  const { labels } = metadata;
  const data = bug === 'crashes' ? Object.fromEntries(Object.entries(settings)) : settings;
  const old = bug === 'keeps-settings' ? await send('GET', core(namespace, 'configmaps', name)) : undefined;
  await apply(core(namespace, 'configmaps', name), {
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata,
    data: { ...old?.data, ...data },
  });
  const entry = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: `${namespace}.${name}` }, data: { image } };
  await apply(registration(database.metadata), entry);

  const template = { metadata: { labels }, spec: { containers: [{ name: 'db', image }] } };
  const volumeClaimTemplates = [
    {
      metadata: { name: 'data' },
      spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } },
    },
  ];
  const spec = { replicas, selector: { matchLabels: labels }, template, volumeClaimTemplates };
  await apply(`/apis/apps/v1/namespaces/${namespace}/statefulsets/${name}`, {
    apiVersion: 'apps/v1',
    kind: 'StatefulSet',
    metadata,
    spec,
  });

  if (!exposed) return send('DELETE', core(namespace, 'services', name));
  const service = { apiVersion: 'v1', kind: 'Service', metadata, spec: { selector: labels, ports: [{ port: 5432 }] } };
  await apply(core(namespace, 'services', name), service).catch(
    (error) => bug === 'ignores-error' || Promise.reject(error),
  );
}

async function reconcile(key) {
  const [namespace, name] = key.split('/');
  const path = `${DATABASES}/namespaces/${namespace}/databases/${name}`;
  let database = bug === 'stale-delete' ? databases.get(key) : await send('GET', path);
  if (!database) return;
  const { metadata } = database;
  if (metadata.deletionTimestamp) {
    await send('DELETE', registration(metadata));
    return send('PUT', path, { ...database, metadata: { ...metadata, finalizers: [] } });
  }
  if (!metadata.finalizers?.includes(FINALIZER) && bug !== 'no-finalizer')
    database = await send('PUT', path, { ...database, metadata: { ...metadata, finalizers: [FINALIZER] } });

  await ensureCredentials(database);
  const licence = await ensureLicence(database);
  if (database.status?.observedGeneration === metadata.generation && bug !== 'hot-loop') return;
  await ensureWorkload(database);
  const status = {
    licence,
    observedGeneration: metadata.generation,
    checkedAt: bug === 'hot-loop' ? Date.now() : undefined,
  };
  await send('PUT', `${path}/status`, { ...database, status });
}

const waiting = new Set();
let queue = Promise.resolve();
function enqueue(key) {
  if (waiting.has(key)) return;
  waiting.add(key);
  queue = queue.then(async () => {
    waiting.delete(key);
    await reconcile(key).catch((error) => {
      if (error instanceof TypeError) throw error;
      console.error(`will try ${key} again: ${error.message}`);
      setTimeout(enqueue, 50, key);
    });
  });
}

const configMaps = await inform('/api/v1/configmaps', () => {});
const databases = await inform(`${DATABASES}/databases`, ({ metadata }, type) => {
  if (type === 'DELETED' && bug === 'no-finalizer')
    send('DELETE', registration(metadata)).catch(() => send('DELETE', registration(metadata)));
  enqueue(`${metadata.namespace}/${metadata.name}`);
});
