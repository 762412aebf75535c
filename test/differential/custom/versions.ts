// The versions of a random CRD, the changes that its author might make, and its objects.
import { randomPath } from '../generate/parts.ts';
import { ID } from '../stage.ts';
import { memberSchema, objectSchema, randomValue } from './schemas.ts';

export const GROUP = `${ID}.example.com`;
export const thingsPath = (version) => `/apis/${GROUP}/${version}/namespaces/${ID}/things`;

const SCALE = { specReplicasPath: '.spec.n', statusReplicasPath: '.status.n' };
const partsOf = (version) => version.schema.openAPIV3Schema.properties;

export function firstVersion(random) {
  const { chance, some } = random;
  const part = () => objectSchema(random, 1, ['a', ...some('bcd')]);
  const properties = { spec: part(), status: part(), extra: chance(0.2) ? memberSchema(random, 1) : undefined };
  const scale = chance(0.3) ? SCALE : undefined;
  if (scale) for (const each of ['spec', 'status']) properties[each].properties.n = { type: 'integer' };
  if (chance(0.15)) properties[random.pick('spec', 'status')].default = {};
  const root = { type: 'object', properties, 'x-kubernetes-preserve-unknown-fields': chance(0.08) || undefined };
  const columns = [{ name: 'A', type: random.pick('string', 'integer', 'boolean'), jsonPath: '.spec.a' }];
  return JSON.parse(
    JSON.stringify({
      name: 'v1',
      served: true,
      storage: true,
      schema: { openAPIV3Schema: root },
      subresources: { status: chance(0.7) ? {} : undefined, scale },
      additionalPrinterColumns: columns,
    }),
  );
}

function changeField(random, version) {
  const { properties } = partsOf(version)[random.pick('spec', 'spec', 'status')];
  const name = random.pick('b', 'c', 'd', ...Object.keys(properties).filter((each) => each !== 'n'));
  const member = properties[name];
  if (!member || random.chance(0.2)) properties[name] = memberSchema(random, 1);
  else if (random.chance(0.35)) delete properties[name];
  else if (random.chance(0.5)) member.default = 'default' in member ? undefined : randomValue(random, member, 0);
  else if (member.type === 'object')
    member['x-kubernetes-map-type'] = member['x-kubernetes-map-type'] ? undefined : 'atomic';
  else if (member.type === 'array')
    Object.assign(member, { 'x-kubernetes-list-type': 'atomic', 'x-kubernetes-list-map-keys': undefined });
  else member.enum = [randomValue(random, member, 0)];
}

/** The conversion webhook moves `spec.a` to `spec.z` in v2. */
export function anotherVersion(random, versions) {
  const name = ['v1', 'v2', 'v3'].find((each) => !versions.some((version) => version.name === each));
  if (!name) return versions;
  const version = { ...structuredClone(versions[0]), name, storage: false, served: true };
  const { spec } = partsOf(version);
  if (name === 'v2' && spec.properties.a && random.chance(0.5)) {
    const { a, ...rest } = spec.properties;
    Object.assign(spec, { properties: { ...rest, z: a }, required: undefined, 'x-kubernetes-validations': undefined });
  }
  if (random.chance(0.4)) changeField(random, version);
  return [...versions, version];
}

export function changedVersions(random, before) {
  const versions = structuredClone(before);
  const version = random.pick(...versions);
  const change = random.pick(
    'field',
    'field',
    'field',
    'add',
    'add',
    'storage',
    'storage',
    'remove',
    'serve',
    'status',
  );
  if (change === 'add') return anotherVersion(random, versions);
  if (change === 'remove' && !version.storage && versions.some((each) => each !== version && each.served))
    return versions.filter((each) => each !== version);
  if (change === 'storage') for (const each of versions) each.storage = each === version;
  else if (change === 'serve' && versions.some((each) => each !== version && each.served))
    version.served = !version.served;
  else if (change === 'status') version.subresources.status = version.subresources.status ? undefined : {};
  else changeField(random, version);
  return versions;
}

export const subjectOf = (version) => ({
  apiVersion: `${GROUP}/${version.name}`,
  kind: 'Thing',
  path: thingsPath(version.name),
  names: ['a', 'a', 'b', 'c'],
  custom: true,
  subresources: Object.keys(version.subresources).filter((name) => version.subresources[name]),
  draw(random, sub) {
    const wanted = (name) => random.chance({ spec: 0.9, status: sub ? 0.9 : 0.25 }[name] ?? 0.4);
    const parts = Object.entries(partsOf(version)).filter(([name]) => wanted(name));
    const object = Object.fromEntries(parts.map(([name, schema]) => [name, randomValue(random, schema)]));
    const paths = [randomPath(random, object), sub ? ['status'] : randomPath(random, object)];
    return { object, paths: paths.filter((path) => path.length) };
  },
});
