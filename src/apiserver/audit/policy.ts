import type { User } from '../../api/object.ts';
import { isObject } from '../../base/json.ts';
import { parseYaml } from '../../codec/yaml.ts';
import type { Action } from '../../registry/authorizer.ts';

const LEVELS = ['None', 'Metadata', 'Request', 'RequestResponse'] as const;
const STAGES = ['RequestReceived', 'ResponseStarted', 'ResponseComplete', 'Panic'] as const;
export type Stage = (typeof STAGES)[number];

/** What to record of one request. */
export interface AuditConfig {
  level: (typeof LEVELS)[number];
  omitStages?: Stage[];
  omitManagedFields?: boolean;
}

interface Rule extends AuditConfig {
  users?: string[];
  userGroups?: string[];
  verbs?: string[];
  namespaces?: string[];
  nonResourceURLs?: string[];
  resources?: { group?: string; resources?: string[]; resourceNames?: string[] }[];
}

export interface Policy extends Omit<AuditConfig, 'level'> {
  rules: Rule[];
}

const TEXT_LISTS = ['users', 'userGroups', 'verbs', 'namespaces', 'nonResourceURLs', 'omitStages'];
const isTextList = (value: unknown): boolean =>
  value == null || (Array.isArray(value) && value.every((item) => typeof item === 'string'));

function checkKeys(
  value: unknown,
  where: string,
  lists: string[],
  others: string[],
): asserts value is Record<string, unknown> {
  if (!isObject(value)) throw new Error(`${where} must be an object`);
  for (const key in value) {
    if (!lists.includes(key) && !others.includes(key))
      throw new Error(`${where} has an unknown field ${JSON.stringify(key)}`);
    if (lists.includes(key) && !isTextList(value[key])) throw new Error(`${where}.${key} must be a list of strings`);
  }
  const stage = (value.omitStages as Stage[] | undefined)?.find((each) => !STAGES.includes(each));
  if (stage) throw new Error(`${where}.omitStages has ${JSON.stringify(stage)}; the stages are ${STAGES.join(', ')}`);
}

/** Reads an `audit.k8s.io/v1` Policy. Throws if it is malformed. */
export function parsePolicy(text: string): Policy {
  const policy = parseYaml(text).find(({ value }) => value !== null)?.value;
  checkKeys(policy, 'the policy', ['omitStages'], ['apiVersion', 'kind', 'metadata', 'rules', 'omitManagedFields']);
  if (policy.apiVersion !== 'audit.k8s.io/v1' || policy.kind !== 'Policy')
    throw new Error('it must be a Policy of audit.k8s.io/v1');
  if (!Array.isArray(policy.rules) || !policy.rules.length) throw new Error('it has no rules');
  for (const [index, rule] of policy.rules.entries()) {
    const where = `rules[${index}]`;
    checkKeys(rule, where, TEXT_LISTS, ['level', 'resources', 'omitManagedFields']);
    if (!LEVELS.includes(rule.level as Rule['level']))
      throw new Error(`${where}.level must be one of ${LEVELS.join(', ')}`);
    if (rule.resources != null && !Array.isArray(rule.resources)) throw new Error(`${where}.resources must be a list`);
    for (const each of rule.resources ?? [])
      checkKeys(each, `${where}.resources`, ['resources', 'resourceNames'], ['group']);
  }
  return policy as unknown as Policy;
}

const allows = (list: readonly string[] | undefined, value: string): boolean => !list?.length || list.includes(value);

function matchesResource(
  { namespaces, resources }: Rule,
  { group, plural, subresource, namespace, name }: Action,
): boolean {
  const spellings = subresource
    ? ['*', `${plural}/${subresource}`, `*/${subresource}`, `${plural}/*`]
    : ['*', plural, `${plural}/*`];
  const matches = (entry: NonNullable<Rule['resources']>[number]): boolean =>
    (entry.group ?? '') === group &&
    (!entry.resources?.length ||
      (allows(entry.resourceNames, name) && entry.resources.some((each) => spellings.includes(each))));
  return plural !== '' && allows(namespaces, namespace) && (!resources?.length || resources.some(matches));
}

function matches(rule: Rule, user: User, action: Action): boolean {
  if (!allows(rule.users, user.name) || !allows(rule.verbs, action.verb)) return false;
  if (rule.userGroups?.length && !rule.userGroups.some((group) => user.groups.includes(group))) return false;
  if (rule.namespaces?.length || rule.resources?.length) return matchesResource(rule, action);
  const matchesPath = (url: string): boolean =>
    url.endsWith('*') ? action.path.startsWith(url.slice(0, -1)) : url === action.path;
  return !rule.nonResourceURLs?.length || (!action.plural && rule.nonResourceURLs.some(matchesPath));
}

/** The first rule that matches decides. Undefined if nothing is to be recorded. */
export function auditConfigOf(policy: Policy, user: User, action: Action): AuditConfig | undefined {
  const rule = policy.rules.find((each) => matches(each, user, action));
  if (!rule || rule.level === 'None') return undefined;
  const omitStages = [...(policy.omitStages ?? []), ...(rule.omitStages ?? [])];
  return { level: rule.level, omitStages, omitManagedFields: rule.omitManagedFields ?? policy.omitManagedFields };
}
