export const DEFINITIONS = '/apis/apiextensions.k8s.io/v1/customresourcedefinitions';

export const version = (name, properties, rest) => ({
  name,
  served: true,
  storage: true,
  schema: { openAPIV3Schema: { type: 'object', properties } },
  ...rest,
});

export const established = ({ status }) =>
  status?.conditions?.some((each) => each.type === 'Established' && each.status === 'True');

/** Installs a CRD for the kind Thing, in a group of the scenario's own. `path` is its collection in v1. */
export async function define(api, versions, names, rest) {
  const group = `${api.ns}.example.com`;
  const spec = { group, scope: 'Namespaced', names: { plural: 'things', kind: 'Thing', ...names }, versions, ...rest };
  const { status, body } = await api.quiet.post(DEFINITIONS, { metadata: { name: `things.${group}` }, spec });
  if (status !== 201) throw new Error(body.message);
  const path = api.path(`${group}/v1`, 'things');
  await api.until(`${DEFINITIONS}/things.${group}`, established);
  await api.until(`/apis/${group}/v1`, (_, code) => code === 200);
  // Upstream refuses watches and such lists until its cache has filled.
  for (const { name } of versions.filter(({ served }) => served))
    await api.until(`${api.path(`${group}/${name}`, 'things')}?labelSelector=a`, (_, code) => code === 200);
  const thing = (name, fields) => ({ apiVersion: `${group}/v1`, kind: 'Thing', metadata: { name }, ...fields });
  return { definition: `${DEFINITIONS}/things.${group}`, path, thing, group, spec };
}
