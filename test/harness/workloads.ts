// Small manifests for tests of the controllers, the scheduler and the nodes.

export const podSpec = (fields = {}, container = {}) => ({
  containers: [{ name: 'app', image: 'app:1', ...container }],
  ...fields,
});

export const pod = (name, fields = {}, container = {}) => ({ metadata: { name }, spec: podSpec(fields, container) });

export const template = (app, image = 'app:1') => ({ metadata: { labels: { app } }, spec: podSpec({}, { image }) });

/** A Deployment or a ReplicaSet. */
export const workload = (name, spec = {}) => ({
  metadata: { name },
  spec: { selector: { matchLabels: { app: name } }, template: template(name), ...spec },
});

export const condition = (object, type) => object.status?.conditions?.find((each) => each.type === type);

export const ownedBy = ({ apiVersion, kind, metadata: { name, uid } }, fields = {}) => ({
  apiVersion,
  kind,
  name,
  uid,
  ...fields,
});

/** A template whose pods end as the `coracle/` annotations in `outcome` say. */
export function scripted(app, outcome = {}, fields = {}) {
  const annotations = Object.fromEntries(Object.entries(outcome).map(([key, value]) => [`coracle/${key}`, value]));
  return { metadata: { labels: { app }, annotations }, spec: podSpec(fields) };
}

export const job = (name, spec = {}, outcome = {}, restartPolicy = 'Never') => ({
  metadata: { name },
  spec: { template: scripted(name, { 'exit-after': '50ms', ...outcome }, { restartPolicy }), ...spec },
});
