import type {
  FlowSchema,
  PolicyRulesWithSubjects,
  ResourcePolicyRule,
  Subject,
} from '../../api/generated/flowcontrol-v1.ts';
import { goValue } from '../../api/go-value.ts';
import type { Check } from '../../api/validation/check.ts';
import { dnsLabel, dnsSubdomain } from '../../api/validation/formats.ts';
import { deepEqual, own } from '../../base/json.ts';
import { defineResource } from '../../registry/resource.ts';
import { ageColumn, nameColumn, orNone } from '../columns.ts';
import { flowControlKind } from './common.ts';
import { markDangling } from './dangling.ts';
import { MANDATORY_SCHEMAS } from './mandatory.ts';

const VERBS = ['create', 'delete', 'deletecollection', 'get', 'list', 'patch', 'proxy', 'update', 'watch'];
const MEMBERS = { ServiceAccount: 'serviceAccount', User: 'user', Group: 'group' } as const;
const NAMESPACE_RULE = "each member of this list must be '*' or a DNS-1123 label; ";

function validateSubject(subject: Subject, at: Check): void {
  if (!own(MEMBERS, subject.kind)) {
    at.field('kind').notSupported(subject.kind, Object.keys(MEMBERS).sort());
    return;
  }
  const ownFirst = Object.entries(MEMBERS).sort(([a], [b]) => Number(b === subject.kind) - Number(a === subject.kind));
  for (const [kind, member] of ownFirst) {
    const body = subject[member];
    const within = at.field(member);
    if (kind !== subject.kind) {
      if (body) within.forbidden(`${member} is forbidden when subject kind is not '${kind}'`);
    } else if (!body) within.required(`${member} is required when subject kind is '${kind}'`);
    else if (!('namespace' in body)) within.field('name').present(body.name);
    else {
      within.field('name').present(body.name, body.name === '*' ? undefined : dnsSubdomain);
      within.field('namespace').present(body.namespace, dnsLabel, 'must specify namespace for service account');
    }
  }
}

/** A list must have members, and a wildcard must be alone. Returns the members that are still to be checked. */
function specificMembers(values: string[] | null, at: Check, noun: string, whenEmpty?: string): string[] {
  if (!values && whenEmpty) at.required(whenEmpty);
  if (!values?.includes('*')) return values ?? [];
  if (values.length > 1) at.invalid(values, `if '*' is present, must not specify other ${noun}`);
  return [];
}

function validateVerbs(verbs: string[] | null, at: Check): void {
  if (
    specificMembers(verbs, at, 'verbs', 'verbs must contain at least one value').some((verb) => !VERBS.includes(verb))
  )
    at.notSupported(verbs, VERBS);
}

function validateResourceRule(
  { verbs, apiGroups, resources, clusterScope, namespaces }: ResourcePolicyRule,
  at: Check,
): void {
  validateVerbs(verbs, at.field('verbs'));
  specificMembers(apiGroups, at.field('apiGroups'), 'api groups', 'resource rules must supply at least one api group');
  specificMembers(resources, at.field('resources'), 'resources', 'resource rules must supply at least one resource');
  const whenEmpty = clusterScope
    ? undefined
    : 'resource rules that are not cluster scoped must supply at least one namespace';
  at.field('namespaces').each(
    specificMembers(namespaces, at.field('namespaces'), 'namespaces', whenEmpty),
    (name, item) => {
      for (const problem of dnsLabel(name)) item.invalid(name, `${NAMESPACE_RULE}${problem}`);
    },
  );
}

function urlProblem(url: string): string | undefined {
  if (!url) return 'must not be empty';
  if (!url.startsWith('/')) return 'must start with slash';
  if (url.includes(' ')) return 'must not contain white-space';
  if (url.includes('//')) return 'must not contain double slash';
  return url.replace(/\/\*$/, '').includes('*') ? 'wildcard can only do suffix matching' : undefined;
}

function validateRule(rule: PolicyRulesWithSubjects, at: Check): void {
  if (!rule.subjects) at.field('subjects').required('subjects must contain at least one value');
  at.field('subjects').each(rule.subjects, validateSubject);
  if (!rule.resourceRules && !rule.nonResourceRules)
    at.required('at least one of resourceRules and nonResourceRules has to be non-empty');
  at.field('resourceRules').each(rule.resourceRules, validateResourceRule);
  at.field('nonResourceRules').each(rule.nonResourceRules, ({ verbs, nonResourceURLs }, item) => {
    validateVerbs(verbs, item.field('verbs'));
    const list = item.field('nonResourceURLs');
    list.each(
      specificMembers(nonResourceURLs, list, 'non-resource URLs', 'nonResourceURLs must contain at least one value'),
      (url, each) => {
        const problem = urlProblem(url);
        if (problem) each.invalid(url, problem);
      },
    );
  });
}

function validateSpec({ metadata: { name = '' }, spec }: FlowSchema, at: Check): void {
  const { matchingPrecedence: rank, distinguisherMethod } = spec;
  const rankAt = at.field('matchingPrecedence');
  if (rank <= 0) rankAt.invalid(rank, 'must be a positive value');
  if (rank > 10_000) rankAt.invalid(rank, 'must not be greater than 10000');
  if (rank === 1 && name !== 'exempt')
    rankAt.invalid(rank, "only the schema named 'exempt' may have matchingPrecedence 1");
  if (distinguisherMethod && !['ByNamespace', 'ByUser'].includes(distinguisherMethod.type))
    at.field('distinguisherMethod.type').notSupported(
      goValue('flowcontrol.v1.FlowDistinguisherMethod', distinguisherMethod),
      ['ByNamespace', 'ByUser'],
    );
  at.field('priorityLevelConfiguration.name').present(
    spec.priorityLevelConfiguration.name,
    dnsSubdomain,
    'must reference a priority level',
  );
  at.field('rules').each(spec.rules, validateRule);
  const fixed = own(MANDATORY_SCHEMAS, name);
  if (fixed && !deepEqual(spec, fixed))
    at.invalid(goValue('flowcontrol.v1.FlowSchemaSpec', spec), `spec of '${name}' must equal the fixed value`);
}

export const flowSchemas = defineResource<FlowSchema>({
  ...flowControlKind('FlowSchema', validateSpec),
  defaults({ spec }) {
    spec.matchingPrecedence ||= 1000;
  },
  afterSave: markDangling,
  columns: [
    nameColumn,
    { name: 'PriorityLevel', cell: ({ spec }) => spec.priorityLevelConfiguration.name },
    { name: 'MatchingPrecedence', cell: ({ spec }) => spec.matchingPrecedence },
    { name: 'DistinguisherMethod', cell: ({ spec }) => orNone(spec.distinguisherMethod?.type) },
    ageColumn,
    {
      name: 'MissingPL',
      cell: ({ status }) => status.conditions?.find(({ type }) => type === 'Dangling')?.status ?? '?',
    },
  ],
});
