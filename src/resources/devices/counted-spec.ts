import type { KubeObject } from '../../api/object.ts';
import type { Resource } from '../../registry/resource.ts';
import { raiseGeneration, sameMeaning } from '../generation.ts';

/** For kinds with no status, whose generation counts changes to the spec: with `countsDropped`, even those that are then dropped. */
export function countedSpec<T extends KubeObject & { spec: object }>(
  specId: string,
  dropGatedFields: (draft: T) => void,
  countsDropped = false,
): Pick<Resource<T>, 'prepareCreate' | 'prepareUpdate'> {
  return {
    prepareCreate(draft) {
      draft.metadata.generation = 1;
      dropGatedFields(draft);
    },
    prepareUpdate(draft, old) {
      if (countsDropped && !sameMeaning(specId, draft.spec, old.spec)) raiseGeneration(draft, old);
      dropGatedFields(draft);
      if (!sameMeaning(specId, draft.spec, old.spec)) raiseGeneration(draft, old);
    },
  };
}
