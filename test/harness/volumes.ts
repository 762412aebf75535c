// Small manifests and views for tests of volumes and scheduling.
import { essence } from './controlled.ts';

export const VOLUMES = '/api/v1/persistentvolumes';
export const STORAGE = '/apis/storage.k8s.io/v1';

export const claim = (name, storageClassName, storage = '1Gi', spec = {}) => ({
  metadata: { name },
  spec: { storageClassName, accessModes: ['ReadWriteOnce'], resources: { requests: { storage } }, ...spec },
});

export const volume = (name, storageClassName, storage = '1Gi', spec = {}, labels = {}) => ({
  metadata: { name, labels },
  spec: {
    storageClassName,
    accessModes: ['ReadWriteOnce'],
    capacity: { storage },
    hostPath: { path: `/nowhere/${name}` },
    ...spec,
  },
});

export const mounting = (...names) => ({
  volumes: names.map((claimName) => ({ name: claimName, persistentVolumeClaim: { claimName } })),
});

/** An object without the versions in it, which depend on how writes interleave. */
export const versionless = (object) =>
  JSON.parse(JSON.stringify(essence(object), (key, value) => (key === 'resourceVersion' ? undefined : value)));

/** Waits for an Event with this reason about the object, and gives the last such. */
export async function eventOf(api, name, reason, namespace = api.ns) {
  const path = `/api/v1/namespaces/${namespace}/events?fieldSelector=involvedObject.name=${name},reason=${reason}`;
  const { items } = await api.later(path, (body) => body.items.length > 0, 40);
  const { type, message, action, reportingComponent } = items.at(-1);
  return { name, reason, type, message, action, reportingComponent };
}
