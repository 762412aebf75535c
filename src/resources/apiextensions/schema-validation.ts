import { anywhere, childrenOf, hasRules, itemsOf, type Schema } from '../../api/crd-schema.ts';
import { goJson } from '../../api/go-format.ts';
import { goValue } from '../../api/go-value.ts';
import { structShape } from '../../api/schema.ts';
import { sentEmpty, setFields } from '../../api/sent-empty.ts';
import type { Check } from '../../api/validation/check.ts';
import { clone } from '../../base/json.ts';
import { messageOf } from '../../base/log.ts';
import { normalize } from '../../codec/normalize.ts';
import { prune, withSortedKeys } from '../../codec/prune.ts';
import type { TaskContext } from '../../registry/tasks/task.ts';
import { validateEmbedded } from '../custom/embedded.ts';
import { valueShape } from '../custom/shape.ts';
import { rules, values } from '../custom/tasks.ts';
import { UNSUPPORTED, validateKeywords } from './keywords.ts';
import { ruleSources, structure } from './schema-tasks.ts';

/** The status is validated on its own, so nothing at the root may tie it to the rest. Each is upstream's Go name. */
const ROOT_KEYWORDS =
  'Description Type Format Title Maximum ExclusiveMaximum Minimum ExclusiveMinimum MaxLength MinLength Pattern MaxItems MinItems UniqueItems MultipleOf Required Items Properties ExternalDocs Example XPreserveUnknownFields XValidations';

function validateRootForStatus(root: Schema, at: Check): void {
  const allowed = ROOT_KEYWORDS.toLowerCase().split(' ');
  const when = 'at the root of the schema if the status subresource is enabled';
  if (root.type && root.type !== 'object')
    at.field('type').invalid(root.type, `only "object" is allowed as the type ${when}`);
  else if (
    setFields(root).some(
      (keyword) => !allowed.includes(keyword.replace('-kubernetes', '').replaceAll('-', '').toLowerCase()),
    )
  ) {
    at.invalid(goValue('apiextensions.v1.JSONSchemaProps', root), `only [${ROOT_KEYWORDS}] fields are allowed ${when}`);
  }
}

interface Default {
  schema: Schema;
  at: Check;
  /** The keys that lead to it from the metadata of a resource, if it is in there. */
  inMetadata?: string[];
}

function* defaultsIn(schema: Schema, at: Check, inMetadata?: string[]): Iterable<Default> {
  if (schema.default !== undefined) yield { schema, at: at.field('default'), inMetadata };
  const items = itemsOf(schema);
  if (items) yield* defaultsIn(items, at.field('items'), inMetadata && [...inMetadata, '']);
  for (const name in schema.properties) {
    const begins = name === 'metadata' && schema['x-kubernetes-embedded-resource'] ? [] : undefined;
    yield* defaultsIn(
      schema.properties[name] as Schema,
      at.field('properties').item(name),
      inMetadata ? [...inMetadata, name] : begins,
    );
  }
}

function metadataProblem(value: unknown, keys: string[]): string | undefined {
  const metadata = keys.reduceRight((inner, key) => (key ? { [key]: inner } : [inner]), value);
  try {
    normalize(structShape('meta.v1.ObjectMeta'), metadata);
    return undefined;
  } catch (error) {
    return `must result in valid metadata: metadata: Invalid value: ${goJson(metadata)}: ${messageOf(error)}`;
  }
}

function isPruned(schema: Schema): boolean {
  let dropped = false;
  const pruning = {
    typed: (_: unknown, value: unknown) => value,
    dropped: () => {
      dropped = true;
    },
  };
  prune(valueShape(schema), schema.default, pruning);
  return !dropped;
}

/** A default is not checked for being an integer or a string. */
function withoutIntOrString(schema: Schema): Schema {
  const copy = clone(schema);
  anywhere(copy, (node) => void delete node['x-kubernetes-int-or-string']);
  return copy;
}

async function validateDefaults(root: Schema, top: Check, context: TaskContext): Promise<void> {
  for (const { schema, at, inMetadata } of defaultsIn({ ...root, 'x-kubernetes-embedded-resource': true }, top)) {
    if (!inMetadata && !isPruned(schema)) at.invalid(withSortedKeys(schema.default), 'must not have unknown fields');
    const before = at.causes.length;
    const problem = inMetadata && metadataProblem(schema.default, inMetadata);
    if (problem) at.invalid(schema.default, problem);
    validateEmbedded(schema, schema.default, at);
    if (at.causes.length === before)
      await values.validate({ schema: withoutIntOrString(schema), value: schema.default }, at, context);
    const hasRule = anywhere(schema, (node) => node['x-kubernetes-validations']?.some(({ rule }) => rule.trim()));
    if (at.causes.length > before || !hasRule) continue;
    await rules.validate({ schema, value: schema.default, old: schema.default, part: true }, at, context);
  }
}

const usesUnsupported = (node: Schema): boolean =>
  UNSUPPORTED.some((keyword) => node[keyword] !== undefined && node[keyword] !== '') ||
  sentEmpty(node, 'dependencies') !== undefined ||
  Array.isArray(node.items) ||
  node['x-kubernetes-preserve-unknown-fields'] === false;

/** Whether a schema uses something that keeps it from being read as a structural one at all. */
function isUnreadable(schema: Schema, test: (node: Schema) => unknown): boolean {
  const { anyOf = [], allOf = [], oneOf = [], not } = schema;
  return (
    Boolean(test(schema)) ||
    [...childrenOf(schema), ...anyOf, ...allOf, ...oneOf, ...(not ? [not] : [])].some((child) =>
      isUnreadable(child, test),
    )
  );
}

/** `at` is the position of `openAPIV3Schema`. */
export async function validateSchema(root: Schema, at: Check, hasStatus: boolean, context: TaskContext): Promise<void> {
  const before = at.causes.length;
  if (hasStatus) validateRootForStatus(root, at);
  if (root.nullable) at.field('nullable').forbidden('nullable cannot be true at the root');
  const namesDialect = isUnreadable(root, (node) => node.$schema);
  if (!namesDialect && !isUnreadable(root, usesUnsupported)) {
    const beforeStructure = at.causes.length;
    await structure.validate(root, at, context);
    if (at.causes.length === beforeStructure) await validateDefaults(root, at, context);
  }
  validateKeywords(root, at);
  if (at.causes.length > before) return;
  if (namesDialect) at.invalid('', "OpenAPIV3Schema 'schema' is not supported");
  else if (hasRules(root)) await ruleSources.validate(root, at, context);
}
