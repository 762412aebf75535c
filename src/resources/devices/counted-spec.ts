import type { KubeObject } from '../../api/object.ts';
import type { Resource } from '../../registry/resource.ts';
import { raiseGeneration, sameMeaning } from '../generation.ts';

/** For kinds with no status, whose generation counts changes to the spec. */
export function countedSpec<T extends KubeObject & { spec: object }>(
  specId: string,
): Pick<Resource<T>, 'prepareCreate' | 'prepareUpdate'> {
  return {
    prepareCreate(draft) {
      draft.metadata.generation = 1;
    },
    prepareUpdate(draft, old) {
      if (!sameMeaning(specId, draft.spec, old.spec)) raiseGeneration(draft, old);
    },
  };
}
