import newest from '../generated/releases/1.34.json' with { type: 'json' };
import { type Release, UNGATED } from '../release.ts';
import { ApiSchema, FULL_SCHEMA } from '../schema.ts';
import { DEFAULT_VERSION, type KubernetesVersion, minorOf, VERSIONS } from '../version.ts';
import type { ReleaseFacts } from './facts.ts';
import { switchGates } from './feature-gates.ts';
import { switchApis } from './runtime-config.ts';
import type { Switches } from './switches.ts';

const FACTS: Record<KubernetesVersion, () => Promise<{ default: unknown }>> = {
  '1.34': async () => ({ default: newest }),
  '1.33': () => import('../generated/releases/1.33.json', { with: { type: 'json' } }),
  '1.32': () => import('../generated/releases/1.32.json', { with: { type: 'json' } }),
};

export const factsOf = async (version: KubernetesVersion): Promise<ReleaseFacts> =>
  (await FACTS[version]()).default as ReleaseFacts;

// Clusters that are alike share these, and with them whatever is cached for each.
const schemas = new Map([[DEFAULT_VERSION, FULL_SCHEMA]]);
const releases = new Map<string, Release>();

/** Kinds that the release lacks keep their newest rows, since objects are stored in those versions. */
function schemaOf(name: KubernetesVersion, { messages, scheme }: ReleaseFacts): ApiSchema {
  const { table } = FULL_SCHEMA;
  const schema = schemas.get(name) ?? new ApiSchema({ ...table, messages: { ...table.messages, ...messages } }, scheme);
  schemas.set(name, schema);
  return schema;
}

function switched(name: KubernetesVersion, facts: ReleaseFacts, featureGates: Switches, config: Switches): Release {
  const version = VERSIONS[name];
  const gates = switchGates(facts, featureGates);
  const apis = switchApis(facts, config, gates);
  const key = JSON.stringify([name, Object.values(gates).map(Number), apis]);
  const has = Object.entries(UNGATED).map(([change, since]) => [change, minorOf(version) >= since]);
  const release = releases.get(key) ?? {
    version,
    apis,
    apiVersions: Object.keys(apis),
    storedAs: facts.storedAs,
    gates,
    has: Object.fromEntries(has),
    schema: schemaOf(name, facts),
  };
  releases.set(key, release);
  return release;
}

export const DEFAULT_RELEASE: Release = switched(DEFAULT_VERSION, newest as unknown as ReleaseFacts, {}, {});

/** Throws at a switch that upstream refuses, or that cannot be honoured. */
export const releaseOf = async (
  name: KubernetesVersion,
  featureGates: Switches = {},
  runtimeConfig: Switches = {},
): Promise<Release> => switched(name, await factsOf(name), featureGates, runtimeConfig);
