import type { KubeObject } from '../../api/object.ts';
import type { Resource } from '../../registry/resource.ts';
import { raiseGeneration, sameMeaning } from '../generation.ts';

/** The hooks of a kind that has no status, and whose generation counts the changes to its spec. */
export function specGeneration<T extends KubeObject & { spec: object }>(
  specId: string,
): Pick<Resource<T>, 'prepareCreate' | 'prepareUpdate'> {
  return {
    prepareCreate({ metadata }) {
      metadata.generation = 1;
    },
    prepareUpdate(draft, old) {
      if (!sameMeaning(specId, draft.spec, old.spec)) raiseGeneration(draft, old);
    },
  };
}
