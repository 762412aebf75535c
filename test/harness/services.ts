export const NETWORKING = '/apis/networking.k8s.io/v1';

/** Writes to Services that compare only the spec or the refusal, and a look at their IPAddresses. */
export function servicesOf(api) {
  const path = api.path('v1', 'services');
  const keep = (label, { status, warnings, body }) => {
    api.note(label, { status, warnings, answer: body.message ?? body.spec });
    return body;
  };
  return {
    path,
    create: async (name, spec, query = '') =>
      keep(`create ${name}${query}`, await api.quiet.post(path + query, { metadata: { name }, spec })),
    put: async (name, spec) =>
      keep(`put ${name}`, await api.quiet.put(`${path}/${name}`, { metadata: { name }, spec })),
    patch: async (name, spec) =>
      keep(`patch ${name} ${JSON.stringify(spec)}`, await api.quiet.patch(`${path}/${name}`, 'merge', { spec })),
    async records() {
      const { items } = (await api.quiet.get(`${NETWORKING}/ipaddresses`)).body;
      const own = items.filter(({ spec }) => spec.parentRef.namespace === api.ns);
      api.note(
        'records',
        own.map(({ metadata, spec }) => [spec.parentRef.name, metadata.name, metadata.labels]).sort(),
      );
    },
  };
}
