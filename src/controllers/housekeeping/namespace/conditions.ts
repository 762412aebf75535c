import type { NamespaceCondition } from '../../../api/generated/core-v1.ts';
import { type KubeObject, splitApiVersion } from '../../../api/object.ts';
import type { ServedResource } from '../../../client/client.ts';
import { stamped, withCondition } from '../../../rules/conditions.ts';
import { kindId } from '../every-kind.ts';

/** What was left of one kind after an attempt to delete it all. */
export interface RemainingContent {
  served: ServedResource;
  objects: KubeObject[];
  error?: string;
}

type Phrase = [reason: string, message: string];

function discoveryTrouble(unavailable: readonly string[]): Phrase | undefined {
  if (unavailable.length === 0) return undefined;
  const reasons = unavailable.map((each) => `${each}: stale GroupVersion discovery: ${each}`).sort();
  const cause = `unable to retrieve the complete list of server APIs: ${reasons.join(', ')}`;
  return ['DiscoveryFailed', `Discovery failed for some groups, ${unavailable.length} failing: ${cause}`];
}

/** The conditions of a namespace that is being deleted. `unavailable` has the APIs that could not be looked into. */
export function deletionConditions(
  previous: NamespaceCondition[] | undefined,
  remainingContent: readonly RemainingContent[],
  unavailable: readonly string[],
  now: number,
): NamespaceCondition[] {
  const errors = remainingContent.flatMap(({ error }) => error ?? []);
  // While it waits for pods, upstream counts nothing, and so reports that nothing remains.
  const counted = remainingContent.filter(({ served }) => kindId(served) !== '/Pod');
  const remaining = counted
    .filter(({ objects }) => objects.length > 0)
    .map(({ served, objects }) => {
      return `${served.plural}.${splitApiVersion(served.apiVersion).group} has ${objects.length} resource instances`;
    });
  const counts = new Map<string, number>();
  for (const { metadata } of counted.flatMap(({ objects }) => objects)) {
    for (const finalizer of metadata.finalizers ?? []) counts.set(finalizer, (counts.get(finalizer) ?? 0) + 1);
  }
  const finalizers = [...counts].map(([finalizer, count]) => `${finalizer} in ${count} resource instances`);

  const trouble = (items: string[], reason: string, lead: string): Phrase | undefined =>
    items.length > 0 ? [reason, `${lead}: ${items.toSorted().join(', ')}`] : undefined;
  const table: [type: string, fine: Phrase, trouble?: Phrase][] = [
    [
      'NamespaceDeletionDiscoveryFailure',
      ['ResourcesDiscovered', 'All resources successfully discovered'],
      discoveryTrouble(unavailable),
    ],
    [
      'NamespaceDeletionGroupVersionParsingFailure',
      ['ParsedGroupVersions', 'All legacy kube types successfully parsed'],
    ],
    [
      'NamespaceDeletionContentFailure',
      ['ContentDeleted', 'All content successfully deleted, may be waiting on finalization'],
      trouble(errors, 'ContentDeletionFailed', `Failed to delete all resource types, ${errors.length} remaining`),
    ],
    [
      'NamespaceContentRemaining',
      ['ContentRemoved', 'All content successfully removed'],
      trouble(remaining, 'SomeResourcesRemain', 'Some resources are remaining'),
    ],
    [
      'NamespaceFinalizersRemaining',
      ['ContentHasNoFinalizers', 'All content-preserving finalizers finished'],
      trouble(finalizers, 'SomeFinalizersRemain', 'Some content in the namespace has finalizers remaining'),
    ],
  ];
  return table.reduce((conditions, [type, fine, found]) => {
    const [reason, message] = found ?? fine;
    return withCondition(
      conditions,
      stamped(previous, { type, status: found ? 'True' : 'False', reason, message }, now),
    );
  }, previous ?? []);
}
