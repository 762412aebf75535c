// The ControllerRevisions in which a StatefulSet or a DaemonSet keeps the templates that it has had.

import type { ControllerRevision, DaemonSet, StatefulSet } from '../../api/generated/apps-v1.ts';
import type { PodTemplateSpec } from '../../api/generated/core-v1.ts';
import { compareInt64, successor } from '../../api/int64.ts';
import { keyOf } from '../../api/object.ts';
import { deepEqual, isObject } from '../../base/json.ts';
import { perObject } from '../../base/lazy.ts';
import type { Collection } from '../../client/collection.ts';
import { on, type Trigger } from '../../client/controller.ts';
import { controllerReference } from '../../rules/ownership.ts';
import { bySelector, Dependents } from './dependents.ts';

export const REVISION_HASH = 'controller-revision-hash';

/** A revision's data is the patch that `kubectl rollout undo` sends. */
export const patchFor = (template: PodTemplateSpec): unknown => ({
  spec: { template: { ...template, $patch: 'replace' } },
});

export function templateOf({ data }: ControllerRevision): PodTemplateSpec {
  const { $patch: _, ...template } = (data as { spec: { template: PodTemplateSpec & { $patch?: string } } }).spec
    .template;
  return template;
}

/** Releases before 1.34 write a template's absent creation time as null, and a revision outlives the move. */
const withoutNullTimes = (data: unknown): unknown =>
  Array.isArray(data)
    ? data.map(withoutNullTimes)
    : isObject(data)
      ? Object.fromEntries(
          Object.entries(data).flatMap(([key, value]) =>
            key === 'creationTimestamp' && value === null ? [] : [[key, withoutNullTimes(value)]],
          ),
        )
      : data;

const comparable = perObject(({ data }: ControllerRevision) => withoutNullTimes(data));

export interface Naming<Owner> {
  hashLabel: string;
  hash(owner: Owner, collisionCount: number | undefined): string;
}

export interface Revisions {
  /** Oldest first, so the last has the owner's present template. */
  all: ControllerRevision[];
  latest: ControllerRevision;
  collisionCount: number | undefined;
}

export class History<Owner extends StatefulSet | DaemonSet> {
  readonly trigger: Trigger;
  readonly #owners: Collection<Owner>;
  readonly #revisions: Collection<ControllerRevision>;
  readonly #dependents: Dependents<Owner, ControllerRevision>;
  readonly #naming: Naming<Owner>;

  constructor(owners: Collection<Owner>, revisions: Collection<ControllerRevision>, naming: Naming<Owner>) {
    this.#owners = owners;
    this.#revisions = revisions;
    this.#naming = naming;
    this.#dependents = new Dependents(owners, revisions, { selects: bySelector });
    this.trigger = on(revisions, (change) => this.#dependents.concerned(change));
  }

  /** Makes the owner's template the latest revision: a new one, or an old one with a new number. */
  async record(owner: Owner): Promise<Revisions> {
    const { template } = owner.spec;
    const owned = (await this.#dependents.claim(owner)).sort((a, b) => compareInt64(a.revision, b.revision));
    const data = patchFor(template);
    const revision = successor(owned.at(-1)?.revision);
    const same =
      owned.findLast((each) => deepEqual(each.data, data)) ??
      owned.findLast((each) => deepEqual(comparable(each), data));
    let { collisionCount } = owner.status;
    let latest = same && (same === owned.at(-1) ? same : await this.#revisions.update({ ...same, revision }));
    while (!latest) {
      const { name = '', namespace, annotations } = owner.metadata;
      const hash = this.#naming.hash(owner, collisionCount);
      const { apiVersion, kind } = this.#owners.cache;
      const metadata = {
        name: `${name.slice(0, 223)}-${hash}`,
        namespace,
        annotations,
        labels: { ...template.metadata.labels, [this.#naming.hashLabel]: hash },
        ownerReferences: [controllerReference(apiVersion, kind, owner)],
      };
      const namesake = this.#revisions.cache.get(keyOf(metadata));
      if (!namesake) latest = await this.#revisions.create({ metadata, data, revision });
      else if (deepEqual(namesake.data, data)) latest = namesake;
      else collisionCount = (collisionCount ?? 0) + 1;
    }
    return { all: [...owned.filter((each) => each !== same), latest], latest, collisionCount };
  }

  /** Deletes the oldest of `unused`, beyond the number that may be kept. */
  async prune(unused: readonly ControllerRevision[], keep: number): Promise<void> {
    for (const revision of unused.slice(0, Math.max(0, unused.length - keep))) await this.#revisions.delete(revision);
  }
}
