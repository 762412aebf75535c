import type { Resource } from './resource.ts';

const keysOf = ({ apiVersion, plural, kind }: Resource): [string, string] => [
  `${apiVersion} ${plural}`,
  `${apiVersion} ${kind}`,
];

/** The resources that a cluster serves. */
export class Catalog {
  readonly #byPlural = new Map<string, Resource>();
  readonly #byKind = new Map<string, Resource>();
  #all: readonly Resource[] | undefined;

  constructor(resources: (catalog: Catalog) => readonly Resource[]) {
    for (const resource of resources(this)) this.add(resource);
  }

  /** What is served and listed. It is a new array whenever the catalog changes, so it can key a cache. */
  get all(): readonly Resource[] {
    this.#all ??= [...this.#byPlural.values()].filter(({ custom }) => custom?.isEstablished !== false);
    return this.#all;
  }

  /** A built-in resource keeps its names, whatever a CRD asks for. */
  add(resource: Resource): void {
    const [plural, kind] = keysOf(resource);
    if (this.#byPlural.has(plural) || this.#byKind.has(kind)) return;
    if (resource.served) this.#byPlural.set(plural, resource);
    this.#byKind.set(kind, resource);
    this.#all = undefined;
  }

  remove(resource: Resource): void {
    const [plural, kind] = keysOf(resource);
    if (this.#byKind.get(kind) !== resource) return;
    this.#byPlural.delete(plural);
    this.#byKind.delete(kind);
    this.#all = undefined;
  }

  byPlural(apiVersion: string, plural: string): Resource | undefined {
    return this.#byPlural.get(`${apiVersion} ${plural}`);
  }

  /** Also finds the versions that are not served. */
  byKind(apiVersion: string, kind: string): Resource | undefined {
    return this.#byKind.get(`${apiVersion} ${kind}`);
  }
}
