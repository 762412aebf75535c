import type { ManagedFieldsEntry } from '../api/generated/meta-v1.ts';
import { quote } from '../api/go-format.ts';
import { StatusError } from '../api/status.ts';
import { difference, type FieldSet, intersection, pathsOf } from './field-set.ts';
import { type Managers, setOf } from './managers.ts';
import type { Changes } from './ownership.ts';
import { compareText, printElement } from './path-element.ts';

function describe({ manager = '', subresource, operation, apiVersion }: ManagedFieldsEntry): string {
  const through = subresource ? ` with subresource ${quote(subresource)}` : '';
  return `${quote(manager)}${through}${operation === 'Update' ? ` using ${apiVersion}` : ''}`;
}

/** Throws if the changes touch a field that one of the managers owns, other than those that are `excused`. */
export function refuseConflicts(managers: Managers, changes: Changes, excused: FieldSet | undefined): void {
  const conflicts = [...managers]
    .sort(([a], [b]) => compareText(a, b))
    .flatMap(([, entry]) => {
      const contested = difference(intersection(setOf(entry), changes.get(entry.apiVersion)?.changed), excused);
      if (!contested) return [];
      return { owner: describe(entry), fields: pathsOf(contested).map((path) => path.map(printElement).join('')) };
    });
  const causes = conflicts.flatMap(({ owner, fields }) =>
    fields.map((field) => ({ reason: 'FieldManagerConflict', message: `conflict with ${owner}`, field })),
  );
  const [first] = causes;
  if (!first) return;
  const lines = conflicts.flatMap(({ owner, fields }) => [`conflicts with ${owner}:`, ...fields.map((f) => `- ${f}`)]);
  const summary =
    causes.length === 1
      ? `1 conflict: ${first.message}: ${first.field}`
      : `${causes.length} conflicts: ${lines.join('\n')}`;
  throw new StatusError(409, 'Conflict', `Apply failed with ${summary}`, { causes });
}
