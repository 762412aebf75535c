import type { Node, Pod } from '../api/generated/core-v1.ts';
import type { LabelSelector } from '../api/generated/meta-v1.ts';
import { matchesSelector } from '../api/label-selector.ts';
import { type KubeObject, keyOf } from '../api/object.ts';
import { controllerOf } from '../rules/ownership.ts';
import type { Cache, Indexer } from './cache.ts';

export const byName: Indexer<KubeObject> = ({ metadata }) => [metadata.name ?? ''];

export const byNamespace: Indexer<KubeObject> = ({ metadata }) => [metadata.namespace ?? ''];

/** By the uid of each owner. */
export const byOwner: Indexer<KubeObject> = ({ metadata }) => metadata.ownerReferences?.map(({ uid }) => uid) ?? [];

/** The objects that no controller owns, by namespace. */
export const orphansByNamespace: Indexer<KubeObject> = (object) => (controllerOf(object) ? [] : byNamespace(object));

export const byNode: Indexer<Pod> = ({ spec }) => (spec.nodeName ? [spec.nodeName] : []);

/** By `namespace/key=value`, for each label. */
export const byLabel: Indexer<KubeObject> = ({ metadata: { namespace, labels = {} } }) =>
  Object.entries(labels).map(([key, value]) => `${namespace}/${key}=${value}`);

/** The objects of a namespace that a selector matches, without reading the rest of it if the selector names a label. */
export function selected<T extends KubeObject>(
  cache: Cache<T>,
  namespace: string | undefined,
  selector: LabelSelector | undefined,
): T[] {
  const [label] = Object.entries(selector?.matchLabels ?? {});
  const candidates = label ? cache.by(byLabel, `${namespace}/${label.join('=')}`) : cache.by(byNamespace, namespace);
  return candidates.filter(({ metadata }) => matchesSelector(selector, metadata.labels));
}

export const keysOf = (objects: readonly KubeObject[]): string[] => objects.map(({ metadata }) => keyOf(metadata));

export const byPodCidr: Indexer<Node> = ({ spec }) => spec.podCIDRs ?? [];
