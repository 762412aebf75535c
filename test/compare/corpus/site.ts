// One server as the corpus test sees it: where objects live, and how to wait for, read and remove them.
import { connect } from '../../../tools/upstream/connection.ts';
import { openSession } from '../../harness/session.ts';
import { DEFINITIONS, established } from '../definitions.ts';
import { isDefinition } from './rounds.ts';

export const objectsOf = (files) => files.flatMap(({ objects }) => objects);

/** The namespaces that these objects are in, each with the ServiceAccount that pods need. */
export function surroundingsOf(objects) {
  const names = new Set(objects.map(({ metadata }) => metadata?.namespace ?? 'default'));
  return [...names]
    .filter((name) => /^[a-z0-9-]+$/.test(name))
    .flatMap((name) => [
      { apiVersion: 'v1', kind: 'Namespace', metadata: { name } },
      { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name: 'default', namespace: name } },
    ]);
}

/** Upstream gives a CRD its conditions from several controllers. */
const isSettled = (definition) =>
  established(definition) &&
  (!definition.metadata.annotations?.['api-approved.kubernetes.io'] ||
    definition.status.conditions.some(({ type }) => type === 'KubernetesAPIApprovalPolicyConformant'));

export function siteOf(server) {
  const connection = connect(server.kubeconfig);
  const { api } = openSession(connection, '');
  const { quiet } = api;
  let discovery = new Map();

  async function collectionOf({ apiVersion, kind, metadata }) {
    const root = `${apiVersion.includes('/') ? '/apis' : '/api'}/${apiVersion}`;
    if (!discovery.has(root)) discovery.set(root, quiet.get(root));
    const { resources } = (await discovery.get(root)).body;
    const resource = resources?.find((each) => each.kind === kind && !each.name.includes('/'));
    const namespace = resource?.namespaced ? `/namespaces/${encodeURIComponent(metadata?.namespace ?? 'default')}` : '';
    return `${root}${namespace}/${resource?.name ?? `${kind.toLowerCase()}s`}`;
  }
  const pathOf = async (object) => `${await collectionOf(object)}/${encodeURIComponent(object.metadata?.name)}`;
  const create = async (object) => quiet.post(await collectionOf(object), object);

  /** The object as stored, or undefined. Upstream takes a moment to serve a CRD. */
  async function read(object) {
    const path = await pathOf(object);
    const { status, body } = await quiet.get(path);
    if (status !== 200) return undefined;
    return isDefinition(body) && !isSettled(body) ? api.until(path, isSettled, 120) : body;
  }

  async function untilServed(definitions) {
    for (const { spec } of definitions) {
      for (const { name } of spec.versions.filter(({ served }) => served))
        await api.until(`/apis/${spec.group}/${name}`, (body) =>
          body.resources?.some(({ kind }) => kind === spec.names.kind),
        );
    }
    discovery = new Map();
  }

  /** Resolves to the answer's code once the object is gone. No controller runs that would take finalizers off. */
  async function remove(object) {
    const path = await pathOf(object);
    const { status, body } = await quiet.delete(path, { gracePeriodSeconds: 0, propagationPolicy: 'Background' });
    if (status >= 300 || path.startsWith(DEFINITIONS)) return status;
    if (body.kind === 'Namespace') await quiet.put(`${path}/finalize`, { ...body, spec: {} });
    else if (body.metadata?.finalizers) await quiet.patch(path, 'merge', { metadata: { finalizers: null } });
    return status;
  }
  const untilGone = async (object) => api.until(await pathOf(object), (_, status) => status === 404, 120);

  async function replace(object) {
    const resourceVersion = (await read(object))?.metadata.resourceVersion;
    return quiet.put(await pathOf(object), { ...object, metadata: { ...object.metadata, resourceVersion } });
  }

  return { server, create, replace, read, remove, untilGone, untilServed, close: connection.close };
}
