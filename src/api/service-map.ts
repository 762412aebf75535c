export interface Address {
  host: string;
  port: number;
}

const SERVICE = /^[a-z0-9][-a-z0-9]*\/[a-z][-a-z0-9]*(?::\d{1,5})?$/;

export const isServiceName = (value: unknown): boolean =>
  typeof value === 'string' && SERVICE.test(value) && !value.includes(':');

function parseAddress(text: unknown): Address | undefined {
  const [, name, literal, port] = /^(?:([-\w.]+)|\[([\da-f:]+)\]):(\d{1,5})$/i.exec(String(text)) ?? [];
  return Number(port) > 0 && Number(port) < 65_536 ? { host: name ?? literal ?? '', port: Number(port) } : undefined;
}

/** Where the API server reaches some Services: from `namespace/name` or `namespace/name:port`, to `host:port`. */
export type ServiceMap = Readonly<Record<string, string>>;

export const isServiceMap = (value: unknown): boolean =>
  typeof value === 'object' &&
  value !== null &&
  Object.entries(value).every(([service, address]) => SERVICE.test(service) && parseAddress(address));

export const mappedAddress = (map: ServiceMap, namespace: string, name: string, port: number): Address | undefined =>
  parseAddress(map[`${namespace}/${name}:${port}`] ?? map[`${namespace}/${name}`]);

/** Reads entries of the form `namespace/name=host:port`. The result still needs `isServiceMap`. */
export const readServiceMap = (entries: readonly string[]): ServiceMap =>
  Object.fromEntries(entries.map((entry) => [entry.split('=')[0], entry.slice(entry.indexOf('=') + 1)]));
