/** Requests on one object by named managers. Each compares a refusal, or else only the part that `pick` returns. */
export function subject(api, apiVersion, kind, name, pick = ownedParts) {
  const collection = api.path(apiVersion, `${kind.toLowerCase()}s`);
  const path = `${collection}/${name}`;
  const whole = (fields) => ({ apiVersion, kind, ...fields, metadata: { name, ...fields.metadata } });
  const keep = (label, { status, body }) => {
    api.note(`${name}: ${label}`, { status, body: status < 300 ? pick(body) : body });
    return body;
  };
  const url = (manager, suffix = '') => `${path}${suffix}${suffix.includes('?') ? '&' : '?'}fieldManager=${manager}`;
  const patch = async (manager, type, body, suffix) =>
    keep(`${type} by ${manager}${suffix ?? ''}`, await api.quiet.patch(url(manager, suffix), type, body));
  const read = async (suffix = '') => (await api.quiet.get(path + suffix)).body;
  return {
    path,
    read,
    patch,
    show: async () => keep('get', await api.quiet.get(path)),
    seed: (manager, fields) => api.quiet.post(`${collection}?fieldManager=${manager}`, whole(fields)),
    create: async (manager, fields) =>
      keep(`create by ${manager}`, await api.quiet.post(`${collection}?fieldManager=${manager}`, whole(fields))),
    apply: (manager, fields, suffix) => patch(manager, 'apply', whole(fields), suffix),
    async update(manager, change, suffix) {
      const object = await read(suffix);
      change(object);
      return keep(`update by ${manager}${suffix ?? ''}`, await api.quiet.put(url(manager, suffix), object));
    },
  };
}

export function ownedParts({ metadata, apiVersion: _, kind: __, ...rest }) {
  const { labels, annotations, finalizers, ownerReferences, managedFields } = metadata;
  return { ...rest, labels, annotations, finalizers, ownerReferences, managedFields };
}

/** The fields of a Deployment with these containers. */
export const deployment = (containers = [{ name: 'a', image: 'a' }], spec = {}, podSpec = {}) => ({
  spec: {
    selector: { matchLabels: { app: 'a' } },
    template: { metadata: { labels: { app: 'a' } }, spec: { containers, ...podSpec } },
    ...spec,
  },
});
