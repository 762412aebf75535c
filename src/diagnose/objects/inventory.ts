// The objects that were read, each once, and what can be said of those that were not.
import type { OwnerReference } from '../../api/generated/meta-v1.ts';
import { keyOf, qualify, splitApiVersion } from '../../api/object.ts';
import { kindShape, structShape } from '../../api/schema.ts';
import { groupBy } from '../../base/group-by.ts';
import { lazy } from '../../base/lazy.ts';
import type { ObjectOf, ObjectRef } from '../../client/client.ts';
import { normalize } from '../../codec/normalize.ts';
import { controllerOf } from '../../rules/ownership.ts';
import { covers } from './coverage.ts';
import { Events } from './events.ts';
import { type Item, isCustom } from './item.ts';
import { Times } from './times.ts';

/** Owner references can go in a circle. */
const MAX_OWNERS = 10;

/** What a field refers to. The version of its API does not count. */
export interface Target extends ObjectRef {
  apiVersion: string;
  kind: string;
}

const typeOf = (apiVersion: string, kind: string): string => qualify(kind, splitApiVersion(apiVersion).group);
const idOf = (target: Target): string => `${typeOf(target.apiVersion, target.kind)} ${keyOf(target)}`;
const targetOf = ({ object: { apiVersion, kind, metadata } }: Item): Target => ({
  apiVersion,
  kind,
  namespace: metadata.namespace,
  name: metadata.name,
});

/** Nothing has checked the metadata of a kind that has no schema. An old version of a built-in kind is left out. */
function checked(item: Item): Item[] {
  if (!isCustom(item)) return [item];
  if (!splitApiVersion(item.object.apiVersion).group.includes('.')) return [];
  try {
    const metadata = normalize<Item['object']['metadata']>(structShape('meta.v1.ObjectMeta'), item.object.metadata);
    return [{ ...item, object: { ...item.object, metadata } }];
  } catch {
    return [];
  }
}

export class Inventory {
  /** Without Events. */
  readonly items: Item[];
  readonly events: Events;
  readonly times: Times;
  readonly #byId: Map<string, Item>;
  readonly #byType: Map<string, Item[]>;
  readonly #byPlace = lazy(() => this.#index(({ namespace = '' }) => namespace));
  readonly #byName = lazy(() => this.#index(({ name = '' }) => name));
  readonly #extensions = lazy(() => ({
    defined: new Set(
      this.all('apiextensions.k8s.io/v1', 'CustomResourceDefinition').map(({ object: { spec } }) =>
        qualify(spec.names.kind, spec.group),
      ),
    ),
    aggregated: new Set(
      this.all('apiregistration.k8s.io/v1', 'APIService').flatMap(({ object: { spec } }) =>
        spec.service ? (spec.group ?? []) : [],
      ),
    ),
  }));
  /** Whether the nodes run nothing, so that no program in a pod will ever do its work. */
  readonly isSimulated = lazy(() =>
    this.all('v1', 'Node').some(({ object }) => object.status.nodeInfo.containerRuntimeVersion.startsWith('simulated')),
  );

  /** Of an object that was read twice, the later counts, unless it is only a description. */
  constructor(read: readonly Item[], now: number) {
    const usable = read.flatMap(checked).sort((a, b) => Number(!a.isPrinted) - Number(!b.isPrinted));
    const isEvent = (item: Item): boolean => item.object.kind === 'Event' && !isCustom(item);
    this.#byId = new Map(usable.filter((each) => !isEvent(each)).map((each) => [idOf(targetOf(each)), each]));
    this.items = [...this.#byId.values()];
    this.#byType = groupBy(this.items, ({ object }) => `${object.apiVersion} ${object.kind}`);
    this.events = new Events(usable.filter(isEvent));
    this.times = new Times(usable, now);
  }

  #index(keyFor: (ref: ObjectRef) => string): Map<string, Item[]> {
    return groupBy(this.items, ({ object }) => `${typeOf(object.apiVersion, object.kind)} ${keyFor(object.metadata)}`);
  }

  all<Version extends string, Kind extends string>(apiVersion: Version, kind: Kind): Item<ObjectOf<Version, Kind>>[] {
    return (this.#byType.get(`${apiVersion} ${kind}`) ?? []) as never;
  }

  find<Version extends string, Kind extends string>(
    target: Target & { apiVersion: Version; kind: Kind },
  ): Item<ObjectOf<Version, Kind>> | undefined {
    return this.#byId.get(idOf(target)) as never;
  }

  /** Those of its kind in its namespace. */
  beside({ apiVersion, kind, namespace = '' }: Target): Item[] {
    return this.#byPlace().get(`${typeOf(apiVersion, kind)} ${namespace}`) ?? [];
  }

  /** Those of its kind and name, in any namespace. */
  namesakes({ apiVersion, kind, name }: Target): Item[] {
    return this.#byName().get(`${typeOf(apiVersion, kind)} ${name}`) ?? [];
  }

  /** Whether the source of `from` has every object of the target's kind and namespace. */
  isWhole({ coverage }: Item, { apiVersion, kind, namespace }: Target): boolean {
    const { group } = splitApiVersion(apiVersion);
    return !!coverage && covers(coverage, group, kind, namespace) && !this.#extensions().aggregated.has(group);
  }

  /** Whether the target is known not to exist. */
  lacks(from: Item, target: Target): boolean {
    return !!target.name && this.isWhole(from, target) && !this.find(target);
  }

  /** Whether the cluster is known not to serve the kind. */
  lacksKind(from: Item, apiVersion: string, kind: string): boolean {
    const { defined, aggregated } = this.#extensions();
    return (
      this.isWhole(from, { apiVersion: 'apiextensions.k8s.io/v1', kind: 'CustomResourceDefinition' }) &&
      this.isWhole(from, { apiVersion: 'apiregistration.k8s.io/v1', kind: 'APIService' }) &&
      !kindShape(apiVersion, kind) &&
      !defined.has(typeOf(apiVersion, kind)) &&
      !aggregated.has(splitApiVersion(apiVersion).group)
    );
  }

  /** An owner is in its dependent's namespace, or in none. */
  resolve({ object }: Item, { apiVersion, kind, name, uid }: OwnerReference): Item | undefined {
    const { namespace } = object.metadata;
    const owner = this.find({ apiVersion, kind, namespace, name }) ?? this.find({ apiVersion, kind, name });
    return !uid || (owner?.object.metadata.uid ?? uid) === uid ? owner : undefined;
  }

  #ownerOf(item: Item): Item | undefined {
    const { namespace, labels, ownerReferences } = item.object.metadata;
    const reference = controllerOf(item.object) ?? ownerReferences?.[0];
    const owner = reference && this.resolve(item, reference);
    const suffix = `-${labels?.['pod-template-hash']}`;
    if (owner || reference?.kind !== 'ReplicaSet' || !reference.name.endsWith(suffix)) return owner;
    // Dumps often have Deployments and pods without the ReplicaSets between them.
    const name = reference.name.slice(0, -suffix.length);
    return this.find({ apiVersion: 'apps/v1', kind: 'Deployment', namespace, name });
  }

  /** Its owner, that one's owner, and so on, as far as they were read. */
  ownersOf(item: Item): Item[] {
    const owners: Item[] = [];
    for (let owner = this.#ownerOf(item); owner && owners.length < MAX_OWNERS; owner = this.#ownerOf(owner))
      owners.push(owner);
    return owners;
  }

  /** It is being deleted, or its namespace is, so what it refers to may rightly have gone. */
  isLeaving({ object: { metadata } }: Item): boolean {
    const namespace = this.find({ apiVersion: 'v1', kind: 'Namespace', name: metadata.namespace });
    return !!(metadata.deletionTimestamp || namespace?.object.metadata.deletionTimestamp);
  }

  /** As `all`, without those that are leaving. */
  staying<Version extends string, Kind extends string>(
    apiVersion: Version,
    kind: Kind,
  ): Item<ObjectOf<Version, Kind>>[] {
    return this.all(apiVersion, kind).filter((each) => !this.isLeaving(each as Item));
  }
}
