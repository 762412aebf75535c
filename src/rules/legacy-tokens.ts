// How the use of tokens that live in Secrets is recorded, which the API server and the cleaner must agree on.

export const LAST_USED = 'kubernetes.io/legacy-token-last-used';
export const INVALID_SINCE = 'kubernetes.io/legacy-token-invalid-since';
/** Its key `since` has the day from which uses have been recorded. */
export const TRACKING = { name: 'kube-apiserver-legacy-service-account-token-tracking', namespace: 'kube-system' };
export const DAY_MS = 86_400_000;

export const formatDay = (ms: number): string => new Date(ms).toISOString().slice(0, 10);

/** When a day such as `2025-01-31` begins. Undefined for any other text. */
export function parseDay(text = ''): number | undefined {
  const ms = /^\d{4}-\d\d-\d\d$/.test(text) ? Date.parse(text) : Number.NaN;
  return Number.isNaN(ms) || formatDay(ms) !== text ? undefined : ms;
}
