import type { ApiSchema } from './schema.ts';

/** An API whose objects upstream stores in another version. */
export interface StorageVersion {
  apiVersion: string;
  /** Every kind of the API unless given. */
  kind?: string;
  storedAs: string;
  /** Such records are met in etcd, but discovery does not name their version. */
  unpublished?: true;
}

/** The part of a release that is plain data, which is all that a task's thread gets. */
export interface ReleaseData {
  /** As `/version` and nodes report it, with its `v` and its patch number. */
  readonly version: string;
  /** The built-in APIs that are served. */
  readonly apiVersions: readonly string[];
  readonly storageVersions: readonly StorageVersion[];
  /** Every feature gate, and whether it is on. */
  readonly gates: Readonly<Record<string, boolean>>;
}

/** The upstream release that one cluster behaves as. */
export interface Release extends ReleaseData {
  readonly schema: ApiSchema;
}

export const releaseData = ({ schema: _, ...data }: Release): ReleaseData => data;

/** The version in which upstream stores a kind. Where that is not served, its fields are those of the served one. */
export const storageVersionOf = ({ storageVersions }: ReleaseData, apiVersion: string, kind: string): string =>
  storageVersions.find((each) => each.apiVersion === apiVersion && (each.kind ?? kind) === kind && !each.unpublished)
    ?.storedAs ?? apiVersion;

/** The served version as which to read a record that is stored in this one. */
export const servedVersionOf = ({ apiVersions, storageVersions }: ReleaseData, stored: string): string =>
  apiVersions.includes(stored)
    ? stored
    : (storageVersions.find(({ storedAs }) => storedAs === stored)?.apiVersion ?? stored);
