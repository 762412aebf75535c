// How entries are worded, in a terminal and on the page.
import { keyOf } from '../../api/object.ts';
import type { FieldChange } from '../../base/field-diff.ts';
import { stringify } from '../../base/json.ts';
import type { HistoryEntry } from '../entry.ts';

const BUILT_IN_MANAGERS = ['kube-controller-manager', 'kube-scheduler', 'kubelet', 'kube-proxy', 'kube-apiserver'];

export const isBuiltIn = ({ user, fieldManager }: Pick<HistoryEntry, 'user' | 'fieldManager'>): boolean =>
  user === '' ||
  /^system:(apiserver|kube-|coracle:|node:)/.test(user) ||
  (user.startsWith('system:serviceaccount:kube-system:') && BUILT_IN_MANAGERS.includes(fieldManager));

export const shortUser = (user: string): string =>
  user
    .replace(/^system:serviceaccount:(kube-system:)?(.*)/, (_, __, rest: string) => rest.replace(':', '/'))
    .replace(/^system:(node:|coracle:)?/, '') || 'the server';

/** Programs that share the administrator's kubeconfig are told apart by their field managers. */
export const writerOf = ({ user, fieldManager }: HistoryEntry): string =>
  user.startsWith('system:') || !fieldManager ? shortUser(user) : `${user} (${fieldManager})`;

export function subjectOf({ kind, resource, subresource, namespace, name }: Partial<HistoryEntry>): string {
  const what = `${(name && kind) || resource || kind}${subresource && !name ? `/${subresource}` : ''}`;
  if (name) return `${what} ${keyOf({ namespace, name })}${subresource ? ` (${subresource})` : ''}`;
  return namespace ? `${what} in ${namespace}` : what;
}

export const timesOf = ({ count }: Pick<HistoryEntry, 'count'>): string => (count ? ` (${count} times)` : '');

/** Such as `changed Pod default/a (status)`. */
export function deedOf(entry: HistoryEntry): string {
  const { type, verb, reason } = entry;
  if (type === 'refused') return `was refused: ${verb} ${subjectOf(entry)}${timesOf(entry)}`;
  if (type === 'warning') return `warned of ${subjectOf(entry)}: ${reason}${timesOf(entry)}`;
  return `${type === 'changed' && verb.startsWith('delete') ? 'began to delete' : type} ${subjectOf(entry)}`;
}

export const valueText = (value: unknown): string => (value === undefined ? '(none)' : stringify(value));

export const shortened = (text: string, length: number): string =>
  text.length > length ? `${text.slice(0, length - 3)}...` : text;

export const changeText = ({ path, from, to }: FieldChange, width = 100): string =>
  `${path}: ${shortened(valueText(from), width)} -> ${shortened(valueText(to), width)}`;

/** Changes that only say that something else has changed. */
export const isIncidental = ({ path }: FieldChange): boolean =>
  /(^metadata\.generation|[oO]bservedGeneration|\.last(Transition|Update|Probe|Heartbeat)Time)$/.test(path);

export const clockText = ({ time }: HistoryEntry): string => time.slice(11, 23);

export const dayOf = ({ time }: HistoryEntry): string => time.slice(0, 10);
