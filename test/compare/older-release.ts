import { compareGates } from './gates.ts';
import { comparePublished } from './published.ts';

/** What each release but the newest is held to. The newest has files of its own for these. */
export function compareOlderRelease(compare) {
  comparePublished(compare);
  compareGates(compare, false);

  compare('the version', async (api) => {
    const { gitCommit, gitTreeState, buildDate, goVersion, compiler, platform, ...version } = (
      await api.quiet.get('/version')
    ).body;
    api.note('version', version);
  });

  compare('the default objects', async (api) => {
    for (const plural of ['flowschemas', 'prioritylevelconfigurations']) {
      const { items } = (await api.quiet.get(`/apis/flowcontrol.apiserver.k8s.io/v1/${plural}`)).body;
      api.note(plural, Object.fromEntries(items.map(({ metadata, spec }) => [metadata.name, spec])));
    }
  });

  compare("CEL's libraries", async (api) => {
    const rules = [
      "isSemver('1.0.0')",
      "semver('1.0.0').major() == 1",
      '[1].all(i, v, v > i)',
      '[1].exists(i, v, v > i)',
      '[1].existsOne(i, v, v > i)',
      '[1].transformList(i, v, v + i) == [1]',
      "{'a': 1}.transformMap(k, v, v + 1) == {'a': 2}",
      "!format.dns1123Label().validate('a').hasValue()",
      "ip('10.0.0.1').family() == 4",
      "quantity('1').isInteger()",
      "'a'.reverse() == 'a'",
      '[2, 1].sort() == [1, 2]',
      '[1].first().hasValue()',
      'optional.unwrap([optional.of(1)]) == [1]',
      'sets.contains([1], [1])',
    ];
    const group = 'example.com';
    for (const rule of rules) {
      const openAPIV3Schema = { type: 'object', 'x-kubernetes-validations': [{ rule }] };
      const versions = [{ name: 'v1', served: true, storage: true, schema: { openAPIV3Schema } }];
      const spec = { group, scope: 'Cluster', names: { plural: 'rules', kind: 'Rule' }, versions };
      const definition = { metadata: { name: `rules.${group}` }, spec };
      const resourceRules = [{ apiGroups: [group], apiVersions: ['v1'], operations: ['CREATE'], resources: ['rules'] }];
      const policy = {
        metadata: { name: 'a' },
        spec: { matchConstraints: { resourceRules }, validations: [{ expression: rule }] },
      };
      const answers = await Promise.all([
        api.quiet.post('/apis/apiextensions.k8s.io/v1/customresourcedefinitions?dryRun=All', definition),
        api.quiet.post('/apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies?dryRun=All', policy),
      ]);
      api.note(
        rule,
        answers.map(({ status }) => status),
      );
    }
  });

  compare('a template and a subresource have the metadata of the release', async (api) => {
    const labels = { app: 'a' };
    const template = { metadata: { labels }, spec: { containers: [{ name: 'a', image: 'a' }] } };
    const deployments = api.path('apps/v1', 'deployments');
    await api.post(deployments, { metadata: { name: 'a' }, spec: { selector: { matchLabels: labels }, template } });
    await api.get(`${deployments}/a/scale`);
    const resourceAttributes = { verb: 'get', resource: 'pods' };
    await api.post('/apis/authorization.k8s.io/v1/subjectaccessreviews', { spec: { user: 'a', resourceAttributes } });
  });
}
