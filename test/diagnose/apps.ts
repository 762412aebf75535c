// Small apps, and the findings for them on a cluster.
import { partsOf } from '../../src/cluster/assemble.ts';
import { startCluster } from '../../src/cluster/index.ts';
import { diagnosisOf } from '../../src/history/explain.ts';

export const object = (apiVersion, kind, name, rest = {}, metadata = {}) => ({
  apiVersion,
  kind,
  metadata: { name, ...metadata },
  ...rest,
});

export const podSpec = (container = {}, spec = {}) => ({
  containers: [{ name: 'app', image: 'app', ...container }],
  ...spec,
});

export const template = (container, spec, annotations) => ({
  metadata: { labels: { app: 'web' }, annotations },
  spec: podSpec(container, spec),
});

export const web = (container, spec, more = {}, annotations = undefined, kind = 'Deployment') =>
  object('apps/v1', kind, 'web', {
    spec: {
      replicas: 3,
      selector: { matchLabels: { app: 'web' } },
      template: template(container, spec, annotations),
      ...more,
    },
  });

export const service = (spec = {}, name = 'web') =>
  object('v1', 'Service', name, { spec: { selector: { app: 'web' }, ports: [{ port: 80 }], ...spec } });

export const grave = ({ findings }) => findings.filter(({ severity }) => severity !== 'info');

export const verdictOn = (cluster) => diagnosisOf(partsOf(cluster).history);

/** One cluster that is emptied for each use. `create` passes over what is refused, if `isLenient`. */
export async function reusedCluster() {
  const cluster = await startCluster();
  await cluster.settled();
  const empty = await cluster.snapshot();
  async function holding(objects, isLenient = false) {
    await cluster.restore(empty);
    for (const each of objects) {
      const created = cluster.client.resource(each.apiVersion, each.kind).create(each);
      await (isLenient ? created.catch(() => {}) : created);
      if (/^(Namespace|ResourceQuota|CustomResourceDefinition)$/.test(each.kind)) await cluster.settled();
    }
    await cluster.settled();
    return verdictOn(cluster);
  }
  return { cluster, holding };
}
