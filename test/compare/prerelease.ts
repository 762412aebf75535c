// What each release is held to with its beta APIs and mutating policies on.
import { TABLE } from '../harness/session.ts';
import { comparePublished } from './published.ts';

export const PRERELEASE = {
  runtimeConfig: { 'api/beta': true, 'admissionregistration.k8s.io/v1alpha1': true },
  featureGates: {
    ClusterTrustBundle: true,
    DynamicResourceAllocation: true,
    MutatingAdmissionPolicy: true,
    VolumeAttributesClass: true,
  },
};

const DEVICES = /^resource\.k8s\.io\//;
const PROTOBUF = 'application/vnd.kubernetes.protobuf';

export function comparePrerelease(compare) {
  const versionsOf = async (api) =>
    (await api.quiet.get('/apis')).body.groups.flatMap(({ versions }) => versions.map((each) => each.groupVersion));

  comparePublished(compare, /alpha|beta/);

  compare('priorities, deprecations and columns', async (api) => {
    const { items } = (await api.quiet.get('/apis/apiregistration.k8s.io/v1/apiservices')).body;
    api.note(
      'priorities',
      Object.fromEntries(items.map(({ metadata, spec }) => [metadata.name, spec.versionPriority])),
    );
    for (const version of (await versionsOf(api)).filter((each) => /alpha|beta/.test(each)))
      for (const { name } of (await api.quiet.get(`/apis/${version}`)).body.resources.filter(
        ({ singularName }) => singularName,
      )) {
        const path = `/apis/${version}/${name}`;
        const { warnings, body } = await (name.endsWith('reviews')
          ? api.quiet.post(path, {})
          : api.quiet.get(path, TABLE));
        api.note(path, [warnings, body.kind, body.columnDefinitions?.map((each) => `${each.name} ${each.type}`)]);
      }
  });

  compare('the roles that gates add to', async (api) => {
    const list = async (plural) =>
      (await api.quiet.get(`/apis/rbac.authorization.k8s.io/v1/${plural}?labelSelector=kubernetes.io/bootstrapping`))
        .body.items;
    const isAbout = (value) => /trust|resource\.k8s|resource-claim|volumeattributes/.test(JSON.stringify(value));
    for (const { metadata, rules, aggregationRule } of await list('clusterroles'))
      if (!aggregationRule && isAbout(rules))
        api.note(metadata.name, [rules.length, ...rules.filter(isAbout).map((rule) => Object.values(rule).join(' '))]);
    for (const { roleRef, subjects } of await list('clusterrolebindings'))
      if (isAbout(roleRef)) api.note(roleRef.name, subjects);
  });

  compare("the allocator's records", async (api) => {
    for (const plural of ['ipaddresses', 'servicecidrs']) {
      const { items } = (await api.quiet.get(`/apis/networking.k8s.io/v1beta1/${plural}`)).body;
      api.note(
        plural,
        items.map(({ spec }) => spec),
      );
    }
  });

  compare('a claim in each version', async (api) => {
    const versions = (await versionsOf(api)).filter((each) => DEVICES.test(each));
    const claims = (version) => api.path(version, 'resourceclaims');
    const apiVersion = 'resource.k8s.io/v1beta1';
    const spec = (request) => ({ devices: { requests: [{ name: 'r', ...request }] } });
    const claim = {
      apiVersion,
      kind: 'ResourceClaim',
      metadata: { name: 'a' },
      spec: spec({ deviceClassName: 'c', count: 2 }),
    };
    const { resourceVersion } = (await api.quiet.get(claims(apiVersion))).body.metadata;
    await api.patch(`${claims(apiVersion)}/a?fieldManager=one`, 'apply', claim);
    for (const version of versions) {
      await (await api.watch(`${claims(version)}?watch=true&resourceVersion=${resourceVersion}`)).next();
      const { bytes } = await api.quiet.get(`${claims(version)}/a`, { accept: PROTOBUF });
      api.note(
        'protobuf',
        (await api.quiet.put(`${claims(version)}/a`, bytes, { 'content-type': PROTOBUF })).body.spec,
      );
      const other = { ...claim, apiVersion: version, spec: spec({}) };
      api.note(
        'conflict',
        (await api.quiet.patch(`${claims(version)}/a?fieldManager=two`, 'apply', other)).body.details,
      );
    }
    const slice = { driver: 'a.io', pool: { name: 'p', resourceSliceCount: 1 }, allNodes: true };
    const faults = async (path, body) =>
      api.note(
        'faults',
        (await api.quiet.post(`${path}?dryRun=All`, { metadata: { name: 'b' }, spec: body })).body.details?.causes.map(
          ({ field, reason }) => `${field} ${reason}`,
        ),
      );
    for (const request of [{}, { count: 2 }, { deviceClassName: 'C', count: -1 }])
      await faults(claims(apiVersion), spec(request));
    for (const device of [{ name: 'd' }, { name: 'D', basic: { attributes: { 'a b': {} } } }])
      await faults(`/apis/${apiVersion}/resourceslices`, { ...slice, devices: [device] });

    const nodeSelector = { nodeSelectorTerms: [{ matchExpressions: [{ key: 'k', operator: 'In', values: ['a b'] }] }] };
    await faults(`/apis/${apiVersion}/resourceslices`, { ...slice, allNodes: undefined, nodeSelector });

    const hard = { 'c.deviceclass.resource.k8s.io/devices': '1' };
    const quotas = api.path('v1', 'resourcequotas');
    await api.quiet.post(quotas, { metadata: { name: 'q' }, spec: { hard } });
    await api.quiet.patch(`${quotas}/q/status`, 'merge', { status: { hard, used: { [Object.keys(hard)[0]]: '0' } } });
    await api.elapse(500);
    api.note('quota', (await api.quiet.post(claims(apiVersion), { ...claim, metadata: { name: 'b' } })).status);
  });
}
