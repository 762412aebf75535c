// Owner references that the garbage collector cannot follow.
import type { Verdict } from '../verdict.ts';
import { isHidden } from './missing.ts';

export function checkOwners(verdict: Verdict): void {
  const { inventory } = verdict;
  for (const item of inventory.items) {
    const { namespace, ownerReferences = [] } = item.object.metadata;
    for (const [index, reference] of ownerReferences.entries()) {
      const { apiVersion, kind, name } = reference;
      if (!item.coverage || inventory.resolve(item, reference) || inventory.isLeaving(item) || isHidden(name)) continue;
      const field = `metadata.ownerReferences[${index}]`;
      const fault = { kind: 'missing-reference', field };
      const elsewhere = inventory.namesakes(reference).find(({ object }) => object.metadata.uid === reference.uid)
        ?.object.metadata.namespace;
      if (inventory.lacksKind(item, apiVersion, kind))
        verdict.report(item, {
          ...fault,
          says: `is owned by a ${kind} of ${apiVersion}, which the cluster does not serve`,
          advice: `Correct ${field}, or the object is never collected.`,
        });
      else if (elsewhere)
        verdict.report(item, {
          ...fault,
          says: `is owned by ${kind} ${elsewhere}/${name}, which is not in the same namespace`,
          advice: `An owner must be in its dependent's namespace, or in none. Use a label and a finalizer in place of ${field}.`,
        });
      else if (inventory.isWhole(item, { apiVersion, kind, namespace }))
        verdict.report(item, {
          ...fault,
          severity: 'info',
          says: `is owned by ${kind} ${name}, which is gone or has another uid`,
          advice: `The garbage collector deletes such an object. To keep it, correct ${field}.`,
        });
    }
  }
}
