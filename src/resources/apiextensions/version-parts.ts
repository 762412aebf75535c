// What each version of a CRD may have of its own: a schema, subresources, columns and selectable fields.

import { memberOf, type Schema } from '../../api/crd-schema.ts';
import type {
  CustomResourceColumnDefinition,
  CustomResourceDefinitionVersion,
  CustomResourceSubresourceScale,
  SelectableField,
} from '../../api/generated/apiextensions-v1.ts';
import type { Check } from '../../api/validation/check.ts';
import { deepEqual } from '../../base/json.ts';
import type { TaskContext } from '../../registry/tasks/task.ts';
import { validateSchema } from './schema-validation.ts';

const PARTS = ['schema', 'subresources', 'additionalPrinterColumns', 'selectableFields'] as const;
const COLUMN_TYPES = ['boolean', 'date', 'integer', 'number', 'string'];
const COLUMN_FORMATS = ['byte', 'date', 'date-time', 'double', 'float', 'int32', 'int64', 'password'];
const MAX_SELECTABLE_FIELDS = 8;

export type Parts = Pick<CustomResourceDefinitionVersion, (typeof PARTS)[number]>;

/** Upstream holds a part that every version has alike once, in the spec, and reports its problems there. */
export function splitShared(versions: CustomResourceDefinitionVersion[]): {
  shared: Parts;
  own: CustomResourceDefinitionVersion[];
} {
  const [first] = versions;
  const alike = PARTS.filter((part) => versions.every((version) => deepEqual(version[part], first?.[part])));
  return {
    shared: Object.fromEntries(alike.map((part) => [part, first?.[part]])),
    own: versions.map((version) => ({ ...version, ...Object.fromEntries(alike.map((part) => [part, undefined])) })),
  };
}

function validatePath(path: string | undefined, at: Check, roots: string[] = []): void {
  if (!at.present(path)) return;
  if (!path.startsWith('.')) at.invalid(path, 'must be a simple json path starting with .');
  else if (roots.length && !roots.some((root) => path.startsWith(`${root}.`))) {
    at.invalid(path, `should be a json path under ${roots.length > 1 ? 'either ' : ''}${roots.join(' or ')}`);
  }
}

function validateScale(
  { specReplicasPath, statusReplicasPath, labelSelectorPath }: CustomResourceSubresourceScale,
  at: Check,
): void {
  validatePath(specReplicasPath, at.field('specReplicasPath'), ['.spec']);
  validatePath(statusReplicasPath, at.field('statusReplicasPath'), ['.status']);
  if (labelSelectorPath) validatePath(labelSelectorPath, at.field('labelSelectorPath'), ['.spec', '.status']);
}

function validateColumn({ name, type, format, jsonPath }: CustomResourceColumnDefinition, at: Check): void {
  at.field('name').present(name);
  const oneOf =
    (choices: string[]) =>
    (value: string): string[] =>
      choices.includes(value) ? [] : [`must be one of ${choices}`];
  at.field('type').present(type, oneOf(COLUMN_TYPES), `must be one of ${COLUMN_TYPES}`);
  if (format) at.field('format').format(format, oneOf(COLUMN_FORMATS));
  validatePath(jsonPath, at.field('JSONPath'));
}

function schemaAt(root: Schema, path: string): Schema | string {
  const tokens = path.match(/[.[\]]|[^.[\]]+/g) ?? [];
  let schema = root;
  for (let next = 0; next < tokens.length; next += 2) {
    const separator = tokens[next];
    const name = tokens[next + 1];
    if (separator !== '.')
      return separator === '[' ? 'array notation is not allowed' : `expected [ or . but got: ${separator}`;
    if (name === undefined) return 'unexpected end of JSON path';
    const member = memberOf(schema, name);
    if (!member) return 'does not refer to a valid field';
    schema = member;
  }
  return schema;
}

function validateSelectable(fields: SelectableField[], root: Schema | undefined, list: Check): void {
  if (!root) {
    list.invalid('', 'may only be set when validations.schema is included');
    return;
  }
  const seen = new Set<string>();
  list.each(fields, ({ jsonPath }, item) => {
    const at = item.field('jsonPath');
    if (!at.present(jsonPath)) return;
    const schema = schemaAt(root, jsonPath);
    if (typeof schema === 'string') return at.invalid(jsonPath, `is an invalid path: ${schema}`);
    if (/^\.metadata(\.|$)/.test(jsonPath)) at.invalid(jsonPath, 'must not point to fields in metadata');
    if (!['string', 'boolean', 'integer'].includes(schema.type ?? '')) {
      at.invalid(
        jsonPath,
        'must point to a field of type string, boolean or integer. Enum string fields and strings with formats are allowed.',
      );
    }
    at.unique(jsonPath, seen);
  });
  if (seen.size > MAX_SELECTABLE_FIELDS) list.tooMany(seen.size, MAX_SELECTABLE_FIELDS);
}

export interface PartsContext {
  /** The name of the schema's field, which differs between a version and the spec. */
  schemaField: 'schema' | 'validation';
  hasStatus: boolean;
  /** The schema that selectable fields refer to. */
  schema: Schema | undefined;
}

export async function validateParts(
  parts: Parts,
  at: Check,
  { schemaField, hasStatus, schema }: PartsContext,
  context: TaskContext,
): Promise<void> {
  const root = parts.schema?.openAPIV3Schema;
  if (root) await validateSchema(root, at.field(`${schemaField}.openAPIV3Schema`), hasStatus, context);
  if (parts.subresources?.scale) validateScale(parts.subresources.scale, at.field('subresources.scale'));
  at.field('additionalPrinterColumns').each(parts.additionalPrinterColumns, validateColumn);
  if (parts.selectableFields) validateSelectable(parts.selectableFields, schema, at.field('selectableFields'));
}
