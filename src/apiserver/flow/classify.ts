// Which FlowSchema a request belongs to.
import type {
  FlowSchema,
  NonResourcePolicyRule,
  ResourcePolicyRule,
  Subject,
} from '../../api/generated/flowcontrol-v1.ts';
import type { User } from '../../api/object.ts';
import type { Action } from '../../registry/authorizer.ts';

const lists = (values: readonly string[] | null | undefined, value: string): boolean =>
  !!values?.some((each) => each === '*' || each === value);

function isSubject({ user, group, serviceAccount }: Subject, { name, groups }: User): boolean {
  if (user) return user.name === '*' || user.name === name;
  if (group) return group.name === '*' || groups.includes(group.name);
  const prefix = `system:serviceaccount:${serviceAccount?.namespace}:`;
  return serviceAccount?.name === '*' ? name.startsWith(prefix) : name === `${prefix}${serviceAccount?.name}`;
}

const coversResource = (rule: ResourcePolicyRule, { verb, group, plural, subresource, namespace }: Action): boolean =>
  lists(rule.verbs, verb) &&
  lists(rule.apiGroups, group) &&
  lists(rule.resources, subresource ? `${plural}/${subresource}` : plural) &&
  (namespace ? lists(rule.namespaces, namespace) : rule.clusterScope === true);

const coversPath = ({ verbs, nonResourceURLs }: NonResourcePolicyRule, { verb, path }: Action): boolean =>
  lists(verbs, verb) &&
  (lists(nonResourceURLs, path) || !!nonResourceURLs?.some((url) => path.startsWith(url.replace(/\/?\*?$/, '/'))));

export const matches = ({ spec }: FlowSchema, user: User, action: Action): boolean =>
  !!spec.rules?.some(
    ({ subjects, resourceRules, nonResourceRules }) =>
      subjects?.some((subject) => isSubject(subject, user)) &&
      (action.plural
        ? resourceRules?.some((rule) => coversResource(rule, action))
        : nonResourceRules?.some((rule) => coversPath(rule, action))),
  );

export const byPrecedence = (a: FlowSchema, b: FlowSchema): number =>
  a.spec.matchingPrecedence - b.spec.matchingPrecedence || ((a.metadata.name ?? '') < (b.metadata.name ?? '') ? -1 : 1);

export function flowOf({ metadata, spec }: FlowSchema, user: User, { namespace }: Action): string {
  const by = spec.distinguisherMethod?.type;
  return `${metadata.name} ${by === 'ByUser' ? user.name : by ? namespace : ''}`;
}
