// Rewrites the table of default roles and bindings from a running upstream, and what differs in each release and by each gate.
import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import type { ClusterRole, PolicyRule, RoleBinding } from '../../src/api/generated/rbac-v1.ts';
import { type KubeObject, keyOf } from '../../src/api/object.ts';
import { factsOf } from '../../src/api/releases/index.ts';
import { DEFAULT_VERSION, type KubernetesVersion, VERSIONS } from '../../src/api/version.ts';
import type { DefaultsChange, DefaultsTable, GatedDefaults } from '../../src/auth/rbac/default-table.ts';
import { deepEqual } from '../../src/base/json.ts';
import { oneRowPerLine } from '../schema/read-table.ts';
import { type Connection, connect } from '../upstream/connection.ts';
import { startUpstream } from '../upstream/start.ts';

const OUTPUT = new URL('../../src/auth/rbac/generated/', import.meta.url);

/** The gates that add to the default roles. The comparisons of switched gates show one that is missing. */
const GATES = [
  'ClusterTrustBundle',
  'DRADeviceTaints',
  'DRAExtendedResource',
  'DynamicResourceAllocation',
  'KubeletFineGrainedAuthz',
  'KubeletServiceAccountTokenForCredentialProviders',
  'SELinuxChangePolicy',
  'VolumeAttributesClass',
];

async function list<T extends KubeObject>(connection: Connection, ...plurals: string[]): Promise<T[]> {
  const answers = plurals.map((plural) => connection.send('GET', `/apis/rbac.authorization.k8s.io/v1/${plural}`));
  return (await Promise.all(answers)).flatMap(({ body }) => JSON.parse(body.toString()).items);
}

/** Aggregation takes a round for each of view, edit and admin. */
async function aggregatedRoles(connection: Connection): Promise<ClusterRole[]> {
  for (let earlier: ClusterRole[] = []; ; await sleep(1000)) {
    const roles = await list<ClusterRole>(connection, 'clusterroles', 'roles');
    if (roles.every(({ rules }) => rules) && deepEqual(roles, earlier)) return roles;
    earlier = roles;
  }
}

function ruleText({ verbs, apiGroups, resources, resourceNames, nonResourceURLs }: PolicyRule): string {
  const lists = [verbs, nonResourceURLs, apiGroups, resources, resourceNames].filter((each) => each != null);
  if (lists.flat().some((word) => /[ ,]/.test(word))) throw new Error(`the table cannot hold ${JSON.stringify(lists)}`);
  return lists.map((words) => words.join(',')).join(' ');
}

const roleEntry = ({ metadata, rules, aggregationRule }: ClusterRole): DefaultsTable['roles'][string] => ({
  aggregated: aggregationRule && true,
  aggregatesTo: Object.keys(metadata.labels ?? {}).flatMap((label) => label.split('/aggregate-to-').slice(1))[0],
  rules: (rules ?? []).map(ruleText),
});

const bindingEntry = ({ metadata, roleRef, subjects = [] }: RoleBinding): DefaultsTable['bindings'][string] => ({
  role: roleRef.name === metadata.name ? undefined : roleRef.name,
  subjects: subjects.map(({ kind, name, namespace = '' }) => `${kind} ${name} ${namespace}`.trim()),
});

/** With all of `gates` on but `off`. Roles are aggregated only if there is none such. */
async function defaultsOf(kubernetesVersion: KubernetesVersion, gates: string[], off?: string): Promise<DefaultsTable> {
  const upstream = await startUpstream({
    kubernetesVersion,
    controllers: !off,
    apiserverFlags: [
      '--runtime-config=api/all=true',
      `--feature-gates=${gates.map((gate) => `${gate}=${gate !== off}`)}`,
    ],
    managerFlags: ['--controllers=clusterrole-aggregation-controller'],
  });
  const connection = connect(upstream.kubeconfig);
  const byKey = <T extends KubeObject, Entry>(objects: T[], entryOf: (object: T) => Entry): Record<string, Entry> =>
    Object.fromEntries(objects.map((object) => [keyOf(object.metadata), entryOf(object)]));
  try {
    return {
      roles: byKey(
        await (off ? list<ClusterRole>(connection, 'clusterroles', 'roles') : aggregatedRoles(connection)),
        roleEntry,
      ),
      bindings: byKey(await list<RoleBinding>(connection, 'clusterrolebindings', 'rolebindings'), bindingEntry),
    };
  } finally {
    connection.close();
    await upstream.stop();
  }
}

const changes = <T>(from: Record<string, T>, to: Record<string, T>): Record<string, T | null> =>
  Object.fromEntries(
    Object.keys({ ...from, ...to }).flatMap((key) => (deepEqual(from[key], to[key]) ? [] : [[key, to[key] ?? null]])),
  );

const textOf = ({ roles, bindings }: DefaultsChange): string =>
  `{"roles":{\n${oneRowPerLine(roles)}\n},"bindings":{\n${oneRowPerLine(bindings)}\n}}`;

/** What is in `all`, and not in the table that one gate less leaves. */
function addedBy(all: DefaultsTable, rest: DefaultsTable): GatedDefaults {
  const plain = Object.entries(all.roles).filter(([, { aggregated }]) => !aggregated);
  const added = (name: string): string[] =>
    all.roles[name]?.rules.filter((rule) => !rest.roles[name]?.rules.includes(rule)) ?? [];
  const inherited = plain.flatMap(([name, { aggregatesTo }]) => (aggregatesTo ? added(name) : []));
  const roles = Object.entries(all.roles).flatMap(([name, { rules, aggregated }]): [string, string[] | null][] => {
    if (!rest.roles[name]) return [[name, null]];
    const replaced = rest.roles[name].rules.find((rule) => !rules.includes(rule));
    if (replaced) throw new Error(`the table cannot hold that a gate takes ${replaced} from ${name}`);
    const own = aggregated ? rules.filter((rule) => inherited.includes(rule)) : added(name);
    return own.length ? [[name, own]] : [];
  });
  return {
    roles: Object.fromEntries(roles),
    bindings: Object.keys(all.bindings).filter((name) => !rest.bindings[name]),
  };
}

async function read(release: KubernetesVersion): Promise<[DefaultsTable, Record<string, GatedDefaults>]> {
  const facts = await factsOf(release);
  const gates = GATES.filter((gate) => facts.gates[gate]?.[2] === false);
  const all = await defaultsOf(release, gates);
  const gated: Record<string, GatedDefaults> = {};
  for (const gate of gates) gated[gate] = addedBy(all, await defaultsOf(release, gates, gate));
  return [all, gated];
}

const releases = Object.keys(VERSIONS) as KubernetesVersion[];
const tables = await Promise.all(releases.map(read));
const [newest] = tables[releases.indexOf(DEFAULT_VERSION)] as [DefaultsTable, unknown];
const rows = tables.map(([{ roles, bindings }, gated], index) => {
  const change = textOf({ roles: changes(newest.roles, roles), bindings: changes(newest.bindings, bindings) });
  return `"${releases[index]}":{"change":${change},"gated":{\n${oneRowPerLine(gated)}\n}}`;
});
fs.writeFileSync(new URL('defaults.json', OUTPUT), `${textOf(newest)}\n`);
fs.writeFileSync(new URL('changes.json', OUTPUT), `{${rows.join(',\n')}}\n`);
