import type { Pod } from '../api/generated/core-v1.ts';
import type { KubeObject } from '../api/object.ts';
import { controllerOf } from '../rules/ownership.ts';
import type { Indexer } from './cache.ts';

export const byName: Indexer<KubeObject> = ({ metadata }) => [metadata.name ?? ''];

export const byNamespace: Indexer<KubeObject> = ({ metadata }) => [metadata.namespace ?? ''];

/** By the uid of each owner. */
export const byOwner: Indexer<KubeObject> = ({ metadata }) => metadata.ownerReferences?.map(({ uid }) => uid) ?? [];

/** The objects that no controller owns, by namespace. */
export const orphansByNamespace: Indexer<KubeObject> = (object) => (controllerOf(object) ? [] : byNamespace(object));

export const byNode: Indexer<Pod> = ({ spec }) => (spec.nodeName ? [spec.nodeName] : []);
