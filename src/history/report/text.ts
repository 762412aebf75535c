import { formatYaml } from '../../codec/yaml.ts';
import type { HistoryEntry } from '../entry.ts';
import type { PermissionsUsed, ScopedRule } from '../permissions.ts';
import { changeText, clockText, dayOf, deedOf, isIncidental, writerOf } from './words.ts';

const MAX_FIELDS = 8;

/** The date is given where it is not that of the `previous` entry. */
export function entryLines(entry: HistoryEntry, previous = entry): string[] {
  const { id, type, cause, code, message, changes = [], moreChanges = 0 } = entry;
  const fields = type === 'changed' ? changes.filter((each) => !isIncidental(each)) : [];
  const more = Math.max(0, fields.length - MAX_FIELDS) + (fields.length && moreChanges);
  const details = [
    ...(message ? [code ? `${code} ${message}` : message] : []),
    ...fields.slice(0, MAX_FIELDS).map((each) => changeText(each)),
    ...(more ? [`and ${more} more fields`] : []),
  ];
  return [
    ...(dayOf(entry) === dayOf(previous) ? [] : [`On ${dayOf(entry)}:`]),
    `${clockText(entry)} #${id} ${writerOf(entry)} ${deedOf(entry)}${cause ? `, after #${cause.id}` : ''}`,
    ...details.map((line) => `    ${line}`),
  ];
}

function ruleText({
  verbs,
  apiGroups: [group] = [],
  resources,
  resourceNames,
  nonResourceURLs,
  namespace,
}: ScopedRule): string {
  const what =
    resources?.map((each) => (group ? each.replace(/^[^/]*/, (name) => `${name}.${group}`) : each)) ?? nonResourceURLs;
  const names = resourceNames ? ` named ${resourceNames.join(', ')}` : '';
  return `${verbs?.join(', ')} ${what?.join(', ')}${names}${namespace ? ` in ${namespace}` : ''}`;
}

/** YAML that kubectl can apply, with the rest as comments. */
export function permissionLines({ user, roles, refused, unused, isIncomplete }: PermissionsUsed): string[] {
  const section = (title: string, lines: string[]): string[] =>
    lines.length ? [`# ${title}:`, ...lines.map((line) => `#   ${line}`)] : [`# ${title}: nothing`];
  return [
    roles.length ? `# What ${user} has needed.` : `# ${user} has needed no role.`,
    ...(isIncomplete ? ['# This may be too little: the cluster has had more kinds of request than it can count.'] : []),
    ...roles.flatMap((role) => ['---', ...formatYaml(role).trimEnd().split('\n')]),
    ...section(
      'Refused, and so not in the roles',
      refused.map((rule) => `${ruleText(rule)} (${rule.count}x)`),
    ),
    ...section('Granted but never used', unused.map(ruleText)),
  ];
}
