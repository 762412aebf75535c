import type { Resource } from './resource.ts';

/** The resources that a cluster serves. */
export class Catalog {
  readonly #byPlural = new Map<string, Resource>();
  readonly #byKind = new Map<string, Resource>();
  #all: readonly Resource[] = [];

  constructor(resources: readonly Resource[]) {
    for (const resource of resources) this.add(resource);
  }

  /** A new array whenever the catalog changes, so it can key a cache. */
  get all(): readonly Resource[] {
    return this.#all;
  }

  add(resource: Resource): void {
    this.#byPlural.set(`${resource.apiVersion} ${resource.plural}`, resource);
    this.#byKind.set(`${resource.apiVersion} ${resource.kind}`, resource);
    this.#all = [...this.#byPlural.values()];
  }

  byPlural(apiVersion: string, plural: string): Resource | undefined {
    return this.#byPlural.get(`${apiVersion} ${plural}`);
  }

  byKind(apiVersion: string, kind: string): Resource | undefined {
    return this.#byKind.get(`${apiVersion} ${kind}`);
  }
}
