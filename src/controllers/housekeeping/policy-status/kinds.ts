// The kinds that a policy is checked against.
import type { NamedRuleWithOperations } from '../../../api/generated/admissionregistration-v1.ts';
import type { JSONSchemaProps } from '../../../api/generated/apiextensions-v1.ts';
import { apiVersionOf, splitApiVersion } from '../../../api/object.ts';
import type { ApiSchema } from '../../../api/schema.ts';
import type { Client } from '../../../client/client.ts';
import { builtInSchema, customSchema } from './schemas.ts';

const KINDS_PER_RULE = 10;

export interface KnownKind {
  group: string;
  version: string;
  kind: string;
  /** Its plural and its singular. */
  names: string[];
  schema(): JSONSchemaProps | undefined;
}

/** Every served version of each built-in kind and custom resource. */
export async function knownKinds(client: Client, schema: ApiSchema): Promise<KnownKind[]> {
  const [served, definitions, apiServices] = await Promise.all([
    client.discover(),
    client.resource('apiextensions.k8s.io/v1', 'CustomResourceDefinition').list(),
    client.resource('apiregistration.k8s.io/v1', 'APIService').list(),
  ]);
  const builtIn = served.flatMap(({ apiVersion, kind, plural }) => {
    const { group, version: preferred } = splitApiVersion(apiVersion);
    const others = apiServices.items.flatMap(({ spec }) => (spec.group === group && spec.version) || []);
    // The two groups of Events share one collection, which discovery names once.
    const groups = kind === 'Event' && schema.kind(apiVersion, kind) ? ['', 'events.k8s.io'] : [group];
    return [...new Set([preferred, ...others])].flatMap((version) =>
      groups.flatMap((each) => {
        const shape = schema.kind(apiVersionOf(each, version), kind);
        const names = [plural, kind.toLowerCase()];
        return shape ? { group: each, version, kind, names, schema: () => builtInSchema(shape) } : [];
      }),
    );
  });
  const custom = definitions.items.flatMap((definition) => {
    const { group, versions, names } = definition.spec;
    return (versions ?? [])
      .filter((version) => version.served)
      .map(({ name }) => ({
        group,
        version: name,
        kind: names.kind,
        names: [names.plural, names.singular ?? ''],
        schema: () => customSchema(definition, name),
      }));
  });
  return [...builtIn, ...custom];
}

const sortKey = ({ group, version, kind }: KnownKind): string => `${group} ${version} ${kind}`;

/** A wildcard names nothing, and the core group stands for any. A rule that names ten kinds is the last to count. */
export function matchedKinds(rules: readonly NamedRuleWithOperations[], known: readonly KnownKind[]): KnownKind[] {
  const matched = new Set<KnownKind>();
  for (const { apiGroups = [], apiVersions = [], resources = [] } of rules) {
    if ([...apiGroups, ...apiVersions].some((each) => each.includes('*'))) continue;
    const named = apiGroups.toSorted().flatMap((group) => {
      const inGroup = known.filter((each) => !group || each.group === group);
      return apiVersions.toSorted().flatMap((version) => {
        const inVersion = inGroup.filter((each) => each.version === version);
        return inVersion.length
          ? resources.toSorted().flatMap((resource) => inVersion.filter(({ names }) => names.includes(resource)))
          : [];
      });
    });
    for (const kind of named.slice(0, KINDS_PER_RULE)) matched.add(kind);
    if (named.length >= KINDS_PER_RULE) break;
  }
  return [...matched].sort((a, b) => (sortKey(a) < sortKey(b) ? -1 : 1));
}
