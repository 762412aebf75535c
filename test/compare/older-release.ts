import { createHash } from 'node:crypto';
import { scrubber } from '../harness/scrub.ts';
import { comparePublished } from './published.ts';

const digest = (object) =>
  createHash('sha256')
    .update(JSON.stringify(scrubber()(object)))
    .digest('hex')
    .slice(0, 8);

/** What each release but the newest is held to. The newest has files of its own for these. */
export function compareOlderRelease(compare) {
  comparePublished(compare);

  compare('the version', async (api) => {
    const { gitCommit, gitTreeState, buildDate, goVersion, compiler, platform, ...version } = (
      await api.quiet.get('/version')
    ).body;
    api.note('version', version);
  });

  compare('the default objects', async (api) => {
    const roles = ['clusterroles', 'roles', 'clusterrolebindings', 'rolebindings'];
    for (const plural of roles) {
      const { items } = (await api.quiet.get(`/apis/rbac.authorization.k8s.io/v1/${plural}`)).body;
      // Upstream's controller fills in the aggregated ones, and it is not running.
      const plain = items.filter(({ aggregationRule }) => !aggregationRule);
      api.note(
        plural,
        plain.map((object) => `${object.metadata.name} ${digest(object)}`),
      );
    }
    for (const plural of ['flowschemas', 'prioritylevelconfigurations']) {
      const { items } = (await api.quiet.get(`/apis/flowcontrol.apiserver.k8s.io/v1/${plural}`)).body;
      api.note(plural, Object.fromEntries(items.map(({ metadata, spec }) => [metadata.name, spec])));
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
