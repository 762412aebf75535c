// The roles and bindings that every cluster starts with. They are built in stored form and skip the write path, which
// for so many objects would take longer than the rest of start-up.

import type { ClusterRole, PolicyRule, RoleBinding, Subject } from '../../api/generated/rbac-v1.ts';
import { type KubeObject, keyOf, type ObjectMeta } from '../../api/object.ts';
import type { ReleaseData } from '../../api/release.ts';
import { formatTime } from '../../api/time.ts';
import { deepEqual } from '../../base/json.ts';
import { perObject } from '../../base/lazy.ts';
import type { Random } from '../../base/random.ts';
import { revisionOf, type Store } from '../../storage/store.ts';
import { defaultsOf } from './default-table.ts';
import { missingRules, RBAC_GROUP } from './rules.ts';

type Default = ClusterRole | RoleBinding;

const API_VERSION = `${RBAC_GROUP}/v1`;
const AUTOUPDATE = 'rbac.authorization.kubernetes.io/autoupdate';

const aggregationLabel = (role: string): string => `${RBAC_GROUP}/aggregate-to-${role}`;

function parseRule(text: string): PolicyRule {
  const [verbs = [], second, resources, resourceNames] = text.split(' ').map((list) => list.split(','));
  if (!resources) return { verbs, nonResourceURLs: second };
  return resourceNames
    ? { verbs, apiGroups: second, resources, resourceNames }
    : { verbs, apiGroups: second, resources };
}

/** Clusters share these, as they can any part of a stored object. */
const parseRules = perObject((rules: string[]) => rules.map(parseRule));

export const defaultRules = (release: ReleaseData, role: string): PolicyRule[] =>
  parseRules(defaultsOf(release).roles[role]?.rules ?? []);

function parseSubject(text: string): Subject {
  const [kind = '', name = '', namespace] = text.split(' ');
  return namespace ? { kind, name, namespace } : { kind, apiGroup: RBAC_GROUP, name };
}

const parseSubjects = perObject((subjects: string[]) => subjects.map(parseSubject));

const ownedKeys = (map: object): object =>
  Object.fromEntries([['.', {}], ...Object.keys(map).map((key) => [`f:${key}`, {}])]);

/** Makes the metadata of objects that have these fields and labels. All but the identity is shared between them. */
function metadataMaker(
  time: string,
  random: Random,
  fields: readonly string[],
  moreLabels?: object,
): (key: string) => ObjectMeta {
  const labels = { 'kubernetes.io/bootstrapping': 'rbac-defaults', ...moreLabels };
  const annotations = { [AUTOUPDATE]: 'true' };
  const entry = (manager: string, operation: string, fieldsV1: Record<string, object>) =>
    ({ manager, operation, apiVersion: API_VERSION, time, fieldsType: 'FieldsV1', fieldsV1 }) as const;
  const metadata = { 'f:metadata': { 'f:annotations': ownedKeys(annotations), 'f:labels': ownedKeys(labels) } };
  const managedFields = fields.includes('aggregationRule')
    ? [
        entry('clusterrole-aggregation-controller', 'Apply', { 'f:rules': {} }),
        entry('kube-apiserver', 'Update', {
          'f:aggregationRule': ownedKeys({ clusterRoleSelectors: [] }),
          ...metadata,
        }),
      ]
    : [
        entry('kube-apiserver', 'Update', {
          ...metadata,
          ...Object.fromEntries(fields.map((field) => [`f:${field}`, {}])),
        }),
      ];
  return (key) => {
    const [name, namespace] = key.split('/').reverse();
    const rest = {
      uid: random.stream('default RBAC uid', key).uuid(),
      creationTimestamp: time,
      labels,
      annotations,
      managedFields,
    };
    return namespace ? { name, namespace, ...rest } : { name, ...rest };
  };
}

function defaultObjects(release: ReleaseData, time: string, random: Random): Default[] {
  const { roles, bindings } = defaultsOf(release);
  const roleKind = (key: string): string => (key.includes('/') ? 'Role' : 'ClusterRole');
  const ofRole = metadataMaker(time, random, ['rules']);
  const ofBinding = metadataMaker(time, random, ['roleRef', 'subjects']);
  const objects: Default[] = [];
  for (const [key, { rules, aggregatesTo, aggregated }] of Object.entries(roles)) {
    const labels = aggregatesTo ? { [aggregationLabel(aggregatesTo)]: 'true' } : undefined;
    const metadata = (
      labels || aggregated ? metadataMaker(time, random, [aggregated ? 'aggregationRule' : 'rules'], labels) : ofRole
    )(key);
    const role: ClusterRole = { kind: roleKind(key), apiVersion: API_VERSION, metadata, rules: parseRules(rules) };
    if (aggregated)
      role.aggregationRule = { clusterRoleSelectors: [{ matchLabels: { [aggregationLabel(key)]: 'true' } }] };
    objects.push(role);
  }
  for (const [key, { subjects, role }] of Object.entries(bindings)) {
    const metadata = (subjects.length ? ofBinding : metadataMaker(time, random, ['roleRef']))(key);
    const roleRef = { apiGroup: RBAC_GROUP, kind: roleKind(key), name: role ?? metadata.name ?? '' };
    const members = subjects.length ? { subjects: parseSubjects(subjects) } : {};
    objects.push({ kind: `${roleKind(key)}Binding`, apiVersion: API_VERSION, metadata, ...members, roleRef });
  }
  return objects;
}

/** Gives back what has been taken from a default, and keeps what has been added to it. */
function repaired(existing: Default, wanted: Default): Default {
  const { labels, annotations } = existing.metadata;
  const metadata = {
    ...existing.metadata,
    labels: { ...wanted.metadata.labels, ...labels },
    annotations: { ...wanted.metadata.annotations, ...annotations },
  };
  if ('roleRef' in wanted) {
    const { subjects = [], roleRef } = existing as RoleBinding;
    if (!deepEqual(roleRef, wanted.roleRef)) return wanted;
    const lost = wanted.subjects?.filter((subject) => !subjects.some((each) => deepEqual(each, subject))) ?? [];
    return { ...existing, metadata, ...(lost.length && { subjects: [...subjects, ...lost] }) };
  }
  const { aggregationRule, ...role } = existing as ClusterRole;
  const rules = role.rules ?? [];
  const lost = deepEqual(rules, wanted.rules) ? [] : missingRules(rules, wanted.rules ?? []);
  if (!wanted.aggregationRule) return { ...role, metadata, rules: [...rules, ...lost] };
  const selectors = aggregationRule?.clusterRoleSelectors ?? [];
  const unselected = wanted.aggregationRule.clusterRoleSelectors?.filter(
    (one) => !selectors.some((each) => deepEqual(each, one)),
  );
  return { ...role, metadata, aggregationRule: { clusterRoleSelectors: [...selectors, ...(unselected ?? [])] } };
}

/** Creates the defaults that are missing, and repairs the others unless their autoupdate annotation is `false`. */
export async function ensureDefaultRoles(
  store: Store,
  now: number,
  random: Random,
  release: ReleaseData,
): Promise<void> {
  const ensure = async (wanted: Default): Promise<KubeObject | undefined> => {
    const collection = `${wanted.kind?.toLowerCase()}s`;
    const key = keyOf(wanted.metadata);
    const existing = (await store.get(collection, key)) as Default | undefined;
    if (existing?.metadata.annotations?.[AUTOUPDATE] === 'false') return existing;
    const object = existing ? repaired(existing, wanted) : wanted;
    return deepEqual(object, existing)
      ? existing
      : store.put(collection, key, object, { expected: revisionOf(existing) });
  };
  await Promise.all(defaultObjects(release, formatTime(now), random).map(ensure));
}
