import type { Resource } from '../registry/resource.ts';
import { configMaps } from './core/config-map.ts';
import { namespaces } from './core/namespace.ts';

export interface ResourceSettings {
  /** The ranges that Services get their addresses from: one, or one of each family. */
  serviceCidrs: readonly string[];
}

/** The built-in resources of one cluster. Any that keeps state is made anew by each call. */
export function builtInResources(_settings: ResourceSettings): Resource[] {
  return [
    configMaps,
    namespaces,
    // Keep one resource on each line.
  ];
}
