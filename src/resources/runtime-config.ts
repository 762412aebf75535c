import type { Resource } from '../registry/resource.ts';

/** kube-apiserver's `--runtime-config`. Throws at a switch that would change which APIs are served. */
export function checkRuntimeConfig(switches: Readonly<Record<string, boolean>>, served: readonly Resource[]): void {
  for (const [key, isOn] of Object.entries(switches)) {
    const prefix = `${key.replace(/^(?:api)?\/v1\b/, 'v1')}/`;
    const isServed =
      key === 'api/ga' || served.some(({ apiVersion, plural }) => `${apiVersion}/${plural}/`.startsWith(prefix));
    if (isOn !== isServed || key === 'api/all')
      throw new Error(`not supported: --runtime-config=${key}=${isOn}, since it would change which APIs are served`);
  }
}
