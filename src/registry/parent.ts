import { deleteUnadmitted } from './delete.ts';
import { renormalized } from './draft.ts';
import { draftOf } from './endpoint.ts';
import { checkDeleteOptions } from './options.ts';
import type { ApiRequest } from './request.ts';
import type { Parent } from './resource.ts';
import { loadExisting, save, serve } from './stored.ts';

/** Direct access to one object in the request's namespace, for an action on it. */
export function parentOf<T>(action: ApiRequest, collection: string, name: string): Parent<T> {
  const resource = [action.resource, ...action.registry.catalog.all].find((each) => each.collection === collection);
  if (!resource) throw new Error(`no resource is stored in ${collection}`);
  const request = { ...action, resource, subresource: '', name };
  return {
    get: async () => (await loadExisting(request)).object as T,
    async modify(change) {
      for (;;) {
        const { stored, object } = await loadExisting(request);
        const draft = draftOf(resource, object);
        change(draft as T);
        const saved = await save(request, renormalized(resource, draft), stored);
        if (saved) return (await serve(resource, saved)) as T;
      }
    },
    async delete(options) {
      checkDeleteOptions(options);
      await deleteUnadmitted({ ...request, dryRun: request.dryRun || Boolean(options.dryRun?.length) }, options);
    },
  };
}
