import { createHash } from 'node:crypto';
import { supportOf } from '../../src/api/releases/gate-support.ts';
import { DEFAULT_RELEASE, factsOf } from '../../src/api/releases/index.ts';
import { withoutWording } from '../differential/wording.ts';
import { scrubber } from '../harness/scrub.ts';
import { TABLE } from '../harness/session.ts';
import { CASES } from './gate-cases.ts';

const CLUSTER_WIDE = /^(?:Node|CSI.*|VolumeAttributesClass|DeviceClass|ResourceSlice)$/;
/** Upstream is never ready with these unless it has an alpha or beta API too. They have comparisons of their own. */
const LEFT_ALONE = /^(?:All|Clients)[A-Z]|^(?:MutatingAdmissionPolicy|ClusterTrustBundle|CoordinatedLeaderElection)$/;

/** Every gate that works or is accepted as another program's, at `positionOf(itsDefault)`. */
export async function switchedGates(version, positionOf) {
  const switchable = Object.entries((await factsOf(version)).gates).filter(
    ([name, [, , isLocked]]) =>
      !isLocked && ['honoured', 'elsewhere'].includes(supportOf(name)) && !LEFT_ALONE.test(name),
  );
  return Object.fromEntries(switchable.map(([name, [, byDefault]]) => [name, positionOf(byDefault)]));
}

const sorted = (_, value) =>
  value?.constructor === Object
    ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
    : value;

const digest = (value) =>
  createHash('sha256')
    .update(JSON.stringify(scrubber()(JSON.parse(JSON.stringify(value, sorted)))))
    .digest('hex')
    .slice(0, 8);

/** One line: the code, the fields that were refused, and a digest of the rest. */
function gistOf({ status, warnings, body }, isWorded) {
  const causes = body.details?.causes?.map(
    ({ field, reason, message }) => `${field} ${reason} ${isWorded ? message : ''}`,
  );
  const fields = new Set(body.details?.causes?.map(({ field }) => field).sort());
  const object = { ...body, metadata: { ...body.metadata, managedFields: undefined } };
  const rest = status < 400 ? object : causes ? [...(isWorded ? causes : new Set(causes))].sort() : body.reason;
  const warned = isWorded ? warnings.toSorted() : withoutWording({ answer: { warnings } }).answer.warnings;
  return [status, ...fields, digest([rest, warned])].join(' ');
}

function collectionOf(api, { apiVersion, kind }) {
  const [plural] = Object.entries(DEFAULT_RELEASE.apis[apiVersion]).find(([, each]) => each === kind);
  const path = api.path(apiVersion, plural);
  return CLUSTER_WIDE.test(kind) ? path.replace(`/namespaces/${api.ns}`, '') : path;
}

/** `isWorded` is false for an older release, whose messages are worded as the newest's. */
export function compareGates(compare, isWorded) {
  compare('fields, defaults and validation', async (api) => {
    for (const [label, [object, ...patches]] of Object.entries(CASES)) {
      const name = label.toLowerCase().replace(/\W+/g, '-');
      const collection = collectionOf(api, object);
      const answers = [await api.quiet.post(collection, { ...object, metadata: { ...object.metadata, name } })];
      for (const [subresource, patch] of answers[0].status === 201 ? patches : [])
        answers.push(await api.quiet.patch([collection, name, subresource].filter(Boolean).join('/'), 'merge', patch));
      const { columnDefinitions } = (await api.quiet.get(collection, TABLE)).body;
      api.note(label, [
        ...answers.map((each) => gistOf(each, isWorded)),
        digest(columnDefinitions?.map(({ name }) => name) ?? []),
      ]);
    }
  });

  compare('other answers', async (api) => {
    const note = async (label, asked) => api.note(label, gistOf(await asked, isWorded));
    const { post, put, get } = api.quiet;
    const spec = { automountServiceAccountToken: false, containers: [{ name: 'a', image: 'a' }] };
    const watching = 'watch=true&sendInitialEvents=false&resourceVersionMatch=NotOlderThan&timeoutSeconds=1';
    api.note('a streaming list', (await get(`${api.path('v1', 'secrets')}?${watching}`)).status);
    await note('an update of nothing', put(api.path('v1', 'secrets', 'a'), { metadata: { name: 'a', uid: 'u' } }));
    api.note('a scale of nothing', (await get(api.path('apps/v1', 'deployments', 'a', 'scale'))).body.details);
    const service = { metadata: { name: '1st' }, spec: { type: 'ExternalName', externalName: 'a' } };
    await note('a Service that begins with a digit', post(api.path('v1', 'services'), service));

    const labels = { 'topology.kubernetes.io/zone': 'a', 'topology.k8s.io/region': 'b' };
    await post('/api/v1/nodes', { metadata: { name: 'zoned', labels } });
    await note(
      'a pod on a node',
      post(api.path('v1', 'pods'), { metadata: { name: 'a' }, spec: { ...spec, nodeName: 'zoned' } }),
    );
    await post(api.path('v1', 'pods'), { metadata: { name: 'b' }, spec });
    await api.quiet.patch(api.path('v1', 'pods', 'b', 'status'), 'merge', { status: { nominatedNodeName: 'zoned' } });
    await post(api.path('v1', 'pods', 'b', 'binding'), {
      metadata: { name: 'b' },
      target: { kind: 'Node', name: 'zoned' },
    });
    await note('a pod that was bound', get(api.path('v1', 'pods', 'b')));

    const boundObjectRef = { apiVersion: 'v1', kind: 'Node', name: 'zoned' };
    for (const request of [{ metadata: { uid: 'u' } }, { spec: { boundObjectRef } }]) {
      const { status, body } = await post(api.path('v1', 'serviceaccounts', 'default', 'token'), request);
      api.note('a token', [status, body.metadata.uid]);
    }
    const resourceAttributes = { verb: 'get', resource: 'serviceaccounts', namespace: api.ns, name: 'a' };
    const review = { spec: { user: 'system:node:zoned', groups: ['system:nodes'], resourceAttributes } };
    if (isWorded)
      api.note("a node's read", (await post('/apis/authorization.k8s.io/v1/subjectaccessreviews', review)).body.status);
  });

  compare('pod security', async (api) => {
    const namespace = `${api.ns}-secured`;
    await api.quiet.post('/api/v1/namespaces', {
      metadata: { name: namespace, labels: { 'pod-security.kubernetes.io/warn': 'restricted' } },
    });
    const container = {
      name: 'a',
      image: 'a',
      securityContext: { runAsUser: 0, procMount: 'Unmasked' },
      livenessProbe: { tcpSocket: { host: 'h', port: 1 } },
    };
    const template = { spec: { hostUsers: false, containers: [container] } };
    api.note(
      'warnings',
      (await api.quiet.post(`/api/v1/namespaces/${namespace}/podtemplates`, { metadata: { name: 'a' }, template }))
        .warnings,
    );
  });

  compare('the default roles', async (api) => {
    for (const plural of ['clusterroles', 'roles', 'clusterrolebindings', 'rolebindings']) {
      const { items } = (await api.quiet.get(`/apis/rbac.authorization.k8s.io/v1/${plural}`)).body;
      // Upstream's controller fills in the aggregated ones, and it is not running.
      const plain = items.filter(({ aggregationRule }) => !aggregationRule);
      api.note(
        plural,
        plain.map((object) => `${object.metadata.name} ${digest(object)}`),
      );
    }
  });
}
