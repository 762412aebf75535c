/** What nearly every kind in this group has in common. */
export const STORAGE_KIND = { group: 'storage.k8s.io', version: 'v1', namespaced: false, returnsDeletedObject: true };
