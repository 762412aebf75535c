// What aggregated APIs add to a Client's discovery.
import type { ServedResource } from '../../client/client.ts';
import type { BackendDiscovery, ServedGroup } from '../discovery/groups.ts';

export const resourcesOf = (apiVersion: string, { resources }: BackendDiscovery): ServedResource[] =>
  resources.flatMap(({ resource: plural, responseKind, scope, verbs }) =>
    plural && responseKind?.kind
      ? {
          apiVersion,
          kind: responseKind.kind,
          plural,
          namespaced: scope === 'Namespaced',
          verbs: verbs ?? [],
          aggregated: true,
        }
      : [],
  );

/** Each resource once, in the first version that has it. */
export const aggregatedResources = (groups: readonly ServedGroup[]): ServedResource[] =>
  groups.flatMap(({ versions }) => {
    const all = versions.flatMap(({ apiVersion, remote }) =>
      remote?.discovered ? resourcesOf(apiVersion, remote.discovered) : [],
    );
    return all.filter((each) => all.find(({ plural }) => plural === each.plural) === each);
  });
