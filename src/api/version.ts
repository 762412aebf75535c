/** The upstream release whose behaviour this is. */
export const KUBERNETES_VERSION = 'v1.34.3';
